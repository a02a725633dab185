"""The records that plugins register, one class for each kind of component.

A record names its code as ``"module:attribute"``, which is imported on first use, so listing
components costs no heavy import. ``genehive.contracts`` has the types that the code works with.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from pkgutil import resolve_name
from typing import Any, ClassVar

from genehive.method import Method
from genehive.options import Option, resolve_options

Target = str | Callable[..., Any]

KINDS = ("method", "reader", "preprocess", "prefilter", "search", "fitness", "classifier", "view")


def load_target(target: Target) -> Any:
    """Import the code that a record names."""
    return resolve_name(target) if isinstance(target, str) else target


@dataclass(frozen=True)
class Component:
    """What every record has. ``citation`` goes into a report's methods paragraph."""

    kind: ClassVar[str]
    name: str
    summary: str
    _: KW_ONLY
    citation: str = ""
    phrase: str = ""
    """What a manuscript's sentence calls it, as a noun phrase in lower case."""


@dataclass(frozen=True)
class CodeSpec(Component):
    """A component with code, which receives every declared option as a keyword.

    Parameters
    ----------
    check
        May refuse a composed method, by raising ``InputError``, before any computing.
    outcomes
        The kinds of outcome that it can learn from, if it needs labels.
    retired
        Options that it once had, which are passed over in stored methods.
    commands
        Subcommands that it adds to ``genehive``: ``click`` commands, by name.
    section
        ``section(findings)`` returns a ``genehive.report.sections.Section`` for the report of a
        run that used it, or None.
    """

    target: Target
    options: tuple[Option, ...] = ()
    _: KW_ONLY
    needs_labels: bool = True
    check: Callable[[Method], None] | None = None
    outcomes: tuple[str, ...] = ("classes",)
    retired: tuple[str, ...] = ()
    commands: Mapping[str, Target] = field(default_factory=dict, hash=False)
    section: Target | None = None

    @property
    def all_options(self) -> tuple[Option, ...]:
        """The component's own options, and any that its kind adds."""
        return self.options

    def serves(self, outcome: str) -> bool:
        """Whether it works with this kind of outcome."""
        return outcome in self.outcomes or not self.needs_labels

    def resolve(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Check these options, and fill in the defaults."""
        return resolve_options(self.all_options, given, f"{self.name} {self.kind}")

    def load(self) -> Any:
        """Import the component's code."""
        return load_target(self.target)


@dataclass(frozen=True, kw_only=True)
class ReaderSpec(CodeSpec):
    """A file format. See ``genehive.reading``."""

    kind = "reader"
    suffixes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PreprocessSpec(CodeSpec):
    """A ``Transform`` subclass, built by ``target.fit(training, **options)``.

    Parameters
    ----------
    takes, gives
        The kinds of values that it is for, as it is skipped on others, and the kind that it leaves,
        if it changes that.
    needs_all_values
        Whether gaps have to be filled first. If not, it passes them on.
    does
        Its jobs, the main one first, such as ``depth``, ``logarithm`` or ``gaps``.
    called_for
        ``called_for(training)`` says if the data need its main job done. It is then added to any
        method that lacks that, and takes the place of steps whose jobs it covers.
    panel_form
        If it reads whole samples, ``panel_form(training, room, **options)`` returns the options
        under which it reads only some genes, and those genes, for a panel with ``room`` for more.
    keeps
        The option, if any, that names genes which every panel has to hold for its sake.
    """

    kind = "preprocess"
    needs_labels: bool = False
    takes: tuple[str, ...] | None = None
    gives: str | None = None
    needs_all_values: bool = True
    does: tuple[str, ...] = ()
    called_for: Target | None = None
    panel_form: Target | None = None
    keeps: str | None = None


@dataclass(frozen=True, kw_only=True)
class PrefilterSpec(CodeSpec):
    """``target(training, **options)`` returns the columns to keep, best first if it ``ranks``."""

    kind = "prefilter"
    ranks: bool = True


CUT_OPTIONS = (
    Option(
        "share",
        float,
        0.05,
        "Share of the genes to keep, but ten or max_genes at least; used if no other cut is set",
        above=0,
        high=1,
        tune=(0.005, 0.2),
        log=True,
    ),
    Option("count", int, None, "Keep this many genes", low=1),
    Option("threshold", float, None, "Keep the genes that score at least this"),
)
P_VALUE_OPTION = Option(
    "alpha", float, None, "Keep the genes whose p-value is at most this", above=0, high=1
)


@dataclass(frozen=True, kw_only=True)
class ScoreSpec(PrefilterSpec):
    """A prefilter given as ``target(training, **options)``: a score per gene, larger is better.

    The toolkit makes the cut. With ``p_values(scores, training)`` it can also cut by p-value.
    """

    p_values: Target | None = None

    @property
    def all_options(self) -> tuple[Option, ...]:
        return (*self.options, *CUT_OPTIONS, *([P_VALUE_OPTION] if self.p_values else []))


@dataclass(frozen=True, kw_only=True)
class SearchSpec(CodeSpec):
    """``target(task, **options)`` returns a ``Selection``, or None for the best subset it scored.

    Parameters
    ----------
    fitness
        The fitness to use where the method has none that suits. None marks a search that
        selects by itself, and refuses a fitness.
    multi_objective
        Whether it needs a fitness with several objectives, or with one.
    resources
        ``resources(knowledge_folder, gene_names, **options)`` is called once before any fit. The
        mapping that it returns reaches every fit as ``training.resources``.
    bytes_per_pair
        The memory that a fit holds for each pair of genes. It limits the default number of workers.
    """

    kind = "search"
    fitness: str | None = "weighted"
    multi_objective: bool = False
    resources: Target | None = None
    bytes_per_pair: int = 0

    def serves(self, outcome: str) -> bool:
        return self.fitness is not None or super().serves(outcome)


@dataclass(frozen=True, kw_only=True)
class FitnessSpec(CodeSpec):
    """A ``Fitness`` subclass, built by ``target(training, classifier_stage, **options)``.

    ``twin`` names the same score for the other kind of search, single- or multi-objective.
    ``level_free`` says that it can choose a panel that reads a sample's level from its own genes.
    """

    kind = "fitness"
    multi_objective: bool = False
    level_free: bool = False
    twin: str | None = None


@dataclass(frozen=True, kw_only=True)
class ClassifierSpec(CodeSpec):
    """``target(**options)`` returns an unfitted scikit-learn classifier.

    Parameters
    ----------
    scorer
        ``scorer(X, y, folds, **options)`` returns a compiled ``Scorer``, or None for options
        that it does not cover.
    rule
        ``rule(training, **options)`` fits one of ``genehive.models.rules`` directly, and is used
        wherever a panel is settled. ``training.X`` holds the panel, and then any covariates.
    selects_genes
        Whether the classifier chooses its own genes, which rules out a fitness. Once fitted it
        has ``columns_``, the columns that it reads, most important first, and
        ``on_columns(columns)``, a fitted copy that takes ``X[:, columns]``.
    """

    kind = "classifier"
    scorer: Target | None = None
    rule: Target | None = None
    selects_genes: bool = False


@dataclass(frozen=True, kw_only=True)
class ViewSpec(CodeSpec):
    """``target(training)`` returns the distances between the genes, for multi-view searches.

    The answer is a symmetric genes-by-genes array of values in [0, 1], with NaN on the diagonal
    for a gene that the view does not know. ``training.resources["knowledge"]`` is the folder
    given as ``--knowledge``, or None.
    """

    kind = "view"
    needs_labels: bool = False


@dataclass(frozen=True, kw_only=True)
class MethodSpec(Component):
    """A named composition. ``options`` has the keys of ``--set``, such as ``search.limit``.

    One for another ``outcome`` than classes may stand in for the method named in ``stands_for``.
    """

    kind = "method"
    preprocess: tuple[str, ...] = ()
    prefilter: tuple[str, ...] = ()
    search: str
    fitness: str | None = None
    classifier: str
    outcome: str = "classes"
    stands_for: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
