"""A method is plain data: a component and its options for each stage, and the limits on a fit."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from genehive.options import Option

DEFAULT_METHOD = "hive"
CHAINED = ("preprocess", "prefilter")
STAGES = (*CHAINED, "search", "fitness", "classifier")
DECISION_RULES = ("sensitivity", "specificity", "threshold")
LIMITS = (
    Option("max_genes", int, None, "The most genes in the panel, forced ones included", low=1),
    Option("include", tuple, (), "Genes that the panel must hold"),
    Option("exclude", tuple, (), "Genes that it must not"),
    Option("signature", tuple, (), "The whole panel, given in advance"),
    Option("max_evaluations", int, None, "The most candidates in one fit", low=1),
    Option("time_limit", float, None, "The most seconds for one fit's search", above=0),
    Option("panel_only", bool, False, "Use no gene outside the panel, even to normalise"),
    Option("sensitivity", float, None, "Set the cut-off for this sensitivity", above=0, high=1),
    Option("specificity", float, None, "Set the cut-off for this specificity", above=0, high=1),
    Option(
        "threshold", float, None, "Call the positive class from this probability", above=0, high=1
    ),
    Option("prevalence", object, None, "Each class's share of the population to be tested"),
    Option("tuned_on", tuple, (), "Fingerprints of the samples that tuned the method"),
)


@dataclass(frozen=True)
class Stage:
    """A component's record, and a value for each of its options."""

    spec: Any
    options: Mapping[str, Any]

    @property
    def name(self) -> str:
        return str(self.spec.name)

    @property
    def key(self) -> str:
        """What comes before an option's name in ``--set``."""
        chained = self.spec.kind in CHAINED
        return f"{self.spec.kind}.{self.name}" if chained else str(self.spec.kind)

    def with_options(self, options: Mapping[str, Any]) -> Stage:
        """Return the stage with these options changed."""
        return Stage(self.spec, self.spec.resolve({**self.options, **options}))

    def build(self, *arguments: Any) -> Any:
        """Call the component's code with these arguments, then its options."""
        return self.spec.load()(*arguments, **self.options)

    def to_dict(self) -> dict[str, Any]:
        """Return the stage as JSON values."""
        options = json.loads(json.dumps(dict(self.options), default=repr), parse_constant=str)
        return {"name": self.name, "options": options}


@dataclass(frozen=True)
class Method:
    """A checked composition, with every option resolved. Build one with ``compose``.

    If it was tuned, ``tuned_folds`` holds the tunings that were each blind to some of the samples.
    """

    name: str
    preprocess: tuple[Stage, ...]
    prefilter: tuple[Stage, ...]
    search: Stage
    fitness: Stage | None
    classifier: Stage
    max_genes: int | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    signature: tuple[str, ...] = ()
    max_evaluations: int | None = None
    time_limit: float | None = None
    panel_only: bool = False
    sensitivity: float | None = None
    specificity: float | None = None
    threshold: float | None = None
    prevalence: Any = None
    tuned_on: tuple[str, ...] = ()
    tuned_folds: tuple[TunedFold, ...] = ()

    def stages(self, kind: str | None = None) -> tuple[Stage, ...]:
        """Return the stages in the order that they run, or those of one kind."""
        single = filter(None, (self.search, self.fitness, self.classifier))
        every = (*self.preprocess, *self.prefilter, *single)
        return tuple(stage for stage in every if kind in (None, stage.spec.kind))

    @property
    def needs_labels(self) -> bool:
        """Whether choosing the panel reads the classes."""
        return self.classifier.spec.selects_genes or any(
            stage.spec.needs_labels for stage in self.stages() if stage is not self.classifier
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the method as JSON values. ``compose`` takes them back."""
        limits = {option.name: getattr(self, option.name) for option in LIMITS}
        folds = [
            {"unseen": list(each.unseen), **each.method._stage_records()}
            for each in self.tuned_folds
        ]
        record = {"name": self.name, **self._stage_records(), **json.loads(json.dumps(limits))}
        return record | ({"tuned_folds": folds} if folds else {})

    def with_stages_of(self, other: Method) -> Method:
        return replace(self, **{kind: getattr(other, kind) for kind in STAGES})

    def _stage_records(self) -> dict[str, Any]:
        records = {kind: [stage.to_dict() for stage in self.stages(kind)] for kind in STAGES}
        return {
            kind: each if kind in CHAINED else next(iter(each), None)
            for kind, each in records.items()
        }

    def settings(self) -> dict[str, Any]:
        """Return every option of every stage, under its key for ``--set``."""
        return {
            f"{stage.key}.{name}": value
            for stage in self.stages()
            for name, value in stage.options.items()
        }


@dataclass(frozen=True)
class TunedFold:
    """The stages that a tuning arrived at, and the marks of the samples that it never saw."""

    unseen: tuple[str, ...]
    method: Method
