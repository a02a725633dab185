"""Writes a selection's methods as a paragraph for a manuscript."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from genehive.dataset import Dataset
from genehive.errors import InputError, counted, joined
from genehive.method import CHAINED, STAGES
from genehive.models.steps import Steps
from genehive.pipeline.composing import compose
from genehive.registry import registry
from genehive.report.outcomes import view_of
from genehive.report.page import capital
from genehive.report.sections import Findings, Section

StoredStage = tuple[str, Mapping[str, Any]]

_NOGUEIRA = "Nogueira, Sechidis and Brown 2018, Journal of Machine Learning Research 18(174):1"
_MOST_NAMES, _MOST_GENES_NAMED = 12, 50
# An array has several probes for at least this share of its genes.
_REPEATED_SYMBOLS = 0.05


def methods_section(findings: Findings, steps: Steps) -> Section:
    """``steps`` are the preprocessing of the final model."""
    writer = _Writer(findings)
    sentences = [
        *writer.data(),
        *writer.preprocessing(steps),
        *writer.selection(),
        *writer.panel(),
        *writer.validation(),
    ]
    values = {
        "paragraph": " ".join(sentences),
        "references": writer.references,
        "stages": stages_of(findings.result.method),
    }
    return Section("methods", "Methods", "methods.html", values=values)


def stages_of(method: Mapping[str, Any]) -> list[StoredStage]:
    return [
        (kind, stage)
        for kind in STAGES
        for stage in (method[kind] if kind in CHAINED else [method[kind]])
        if stage
    ]


def spec_of(kind: str, name: str) -> Any:
    """Look a component up. A user's own estimator or composition has no record."""
    try:
        return registry().get(kind, name)
    except InputError:
        return None


def decision_rule(method: Mapping[str, Any]) -> str | None:
    """Say how the cut-off was set, if the user asked for one."""
    for rate in ("sensitivity", "specificity"):
        if target := method.get(rate):
            return (
                f"The cut-off was set for a {rate} of {100 * target:g}%, on scores held out within "
                "the training samples."
            )
    if threshold := method.get("threshold"):
        return f"A sample was called positive from a probability of {threshold:g}."
    return None


class _Writer:
    """Yields sentences, and numbers the references in the order that they are cited."""

    def __init__(self, findings: Findings) -> None:
        self.result, self.dataset = findings.result, findings.expression.dataset
        self.names, self.noun = findings.expression.names, _noun(self.dataset)
        self.references: list[str] = []

    def data(self) -> Iterator[str]:
        result, dataset = self.result, self.dataset
        data, name = result.data, result.method["name"]
        samples = counted(data["samples"], "sample")
        if data["classes"]:
            samples += f" ({'; '.join(f'{of}, n = {n:,}' for of, n in data['classes'].items())})"
        if dataset.cohorts is not None:
            samples += f" from {counted(dataset.cohorts.nunique(), 'cohort')}"
        spec = spec_of("method", name)
        used = [(kind, stage["name"]) for kind, stage in stages_of(result.method)]
        variant = spec and used != [(each.spec.kind, each.name) for each in compose(name).stages()]
        yield (
            f"Measurements of {counted(data['genes'], self.noun)} in {samples} were analysed with "
            f"genehive {result.versions['genehive']}, using {'a variant of ' if variant else ''}"
            f"the method {name}{self._cite(spec)} and random seed {result.seed}."
        )
        if dataset.criteria:
            yield f"Only samples with {joined(dataset.criteria)} were included."
        if (asked := dataset.asked) and asked.merge:
            yield f"The classes were formed from {asked.column} as {joined(asked.merge)}."

    def preprocessing(self, steps: Steps) -> Iterator[str]:
        for step in steps:
            # Whatever follows a step's first sentence is advice to the user.
            if done := step.transform.describe().partition(". ")[0].removesuffix("."):
                yield f"{done}{self._cite(spec_of('preprocess', step.name))}."

    def selection(self) -> Iterator[str]:
        method = self.result.method
        if filters := self._phrases("prefilter", ", then by "):
            yield f"Candidates were filtered by {filters}."
        if not self._given and (search := self._phrases("search")):
            fitness = self._phrases("fitness")
            yield f"The panel was chosen by {search}{fitness and f', scoring panels by {fitness}'}."
            if method["max_genes"]:
                yield f"It was limited to {counted(method['max_genes'], self.noun)}."
        for key, verb in (("include", "always included"), ("exclude", "excluded beforehand")):
            if (genes := method[key]) and not (self._given and key == "include"):
                named = self._named(genes, _MOST_NAMES)
                yield f"{capital(named)} {'were' if genes[1:] else 'was'} {verb}."
        if limit := self.result.cut_short:
            yield f"The search ended at its limit of {'time' if 'time' in limit else 'candidates'}."
        if self.dataset.has_outcome:
            yield f"Predictions were made with {self._phrases('classifier')}."
        if covariates := [each.name for each in self.dataset.encoding]:
            yield f"The model also took {joined(covariates)} as clinical information."
        yield from filter(None, [decision_rule(method)])

    def panel(self) -> Iterator[str]:
        genes = self.result.genes
        markers, references = (
            genes["gene"][genes["role"] == role].tolist() for role in ("marker", "reference")
        )
        parts = [self._named(markers, _MOST_GENES_NAMED)] if markers else []
        if references:
            parts.append(f"{self._named(references, _MOST_NAMES)} for reference")
        origin = "given in advance" if self._given else "chosen on all samples"
        size = counted(len(genes), self.noun)
        yield f"The final panel of {size}, {origin}, comprised {', with '.join(parts)}."

    def validation(self) -> Iterator[str]:
        result, outcome, shown = self.result, self.result.outcome, self.result.outcome.shown
        if not ((held_out := result.held_out) and result.validation):
            yield "Its performance on new samples was not estimated."
            return
        yield (
            f"Performance was estimated by {self._design(result.validation)}, repeating every "
            "step above within each training set."
        )
        if self.dataset.groups is not None:
            yield "Related samples were kept on the same side of every split."
        if result.method["tuned_on"] and held_out["samples"] < result.data["samples"]:
            yield f"Only the {held_out['samples']} samples not used in tuning were tested."
        low, high = held_out["interval"]
        yield (
            f"The held-out {outcome.label} was {shown(held_out[outcome.measure])} (95% interval "
            f"{shown(low)} to {shown(high)}; chance {shown(held_out['chance'])})."
        )
        yield from view_of(outcome).methods(outcome, held_out)
        if withheld := held_out["withheld"]:
            yield (
                f"Quality checks withheld {withheld:.1%} of the predictions, each of which "
                f"counted as {outcome.withheld_counts_as}."
            )
        if controls := result.controls:
            rivals = {
                "top_ranked": f"as many top-ranked {self.noun}s",
                "random_panel": f"as many random {self.noun}s",
                "all_genes": f"all {self.noun}s",
                "clinical": "the clinical information alone",
            }
            uncut = " without a cut-off" if "without_cut_off" in held_out else ""
            reached = joined(
                [f"{shown(score)} with {rivals[of]}" for of, score in controls.items()]
            )
            yield f"On the same splits, control models{uncut} reached {reached}."
        yield from self._checks()

    def _checks(self) -> Iterator[str]:
        result, outcome = self.result, self.result.outcome
        if result.stability is not None and not self._given:
            cited = self._number(_NOGUEIRA)
            yield f"The stability of the selection{cited} was {result.stability:.2f}."
        if result.batches:
            yield f"Leaving out each batch gave {outcome.shown(result.batches[outcome.measure])}."
        if permutation := result.permutation:
            yield (
                f"Repeating the validation on {counted(len(permutation['scores']), 'permutation')} "
                f"of the outcome gave p = {permutation['p_value']:.3g}."
            )
        if result.signal == "not-shown":
            yield "Performance was not shown to exceed chance."
        elif result.signal == "confounded" and result.confounders:
            yield f"The result could not be separated from {joined(result.confounders['by'])}."

    @property
    def _given(self) -> bool:
        return set(self.result.panel) <= set(self.result.method["include"])

    def _design(self, plan: Mapping[str, Any]) -> str:
        if self.result.cohorts:
            return "leaving out each cohort in turn"
        if plan["test_size"]:
            return (
                f"{counted(len(plan['fits']), 'random split')} holding out {plan['test_size']:.0%}"
            )
        if plan["folds"] == "loo":
            return "leave-one-out cross-validation"
        repeats = f"{plan['repeats']} repeats of " if plan["repeats"] > 1 else ""
        folds = len({fit["fold"] for fit in plan["fits"]})
        return f"{repeats}stratified {folds}-fold cross-validation"

    def _named(self, genes: Sequence[str], most: int) -> str:
        if len(genes) > most:
            return f"{len(genes):,} listed {self.noun}s"
        return joined([self.names.get(gene, gene) for gene in genes])

    def _phrases(self, kind: str, joint: str = "") -> str:
        stages = [stage for own, stage in stages_of(self.result.method) if own == kind]
        return joint.join(self._phrase(kind, each) for each in stages if each["name"] != "none")

    def _phrase(self, kind: str, stage: Mapping[str, Any]) -> str:
        """Name a stage, with the options that differ from its defaults."""
        if not (spec := spec_of(kind, stage["name"])):
            return str(stage["name"])
        defaults = json.loads(json.dumps({each.name: each.default for each in spec.all_options}))
        settings = ", ".join(
            f"{name.replace('_', ' ')} = {_setting(value)}"
            for name, value in stage["options"].items()
            if value != defaults[name] and value is not None
        )
        phrase = spec.phrase or f"the {kind} {spec.name}"
        return f"{phrase}{self._cite(spec)}{settings and f' ({settings})'}"

    def _cite(self, spec: Any) -> str:
        return self._number(spec.citation) if spec and spec.citation else ""

    def _number(self, citation: str) -> str:
        if citation not in self.references:
            self.references.append(citation)
        return f" [{self.references.index(citation) + 1}]"


def _noun(dataset: Dataset) -> str:
    """What the columns are, so far as can be told."""
    if dataset.values.of_reads:
        return "gene"
    symbols = () if dataset.symbols is None else dataset.symbols.dropna()
    return "probe" if len(set(symbols)) < (1 - _REPEATED_SYMBOLS) * len(symbols) else "feature"


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return joined([str(each) for each in value])
    return f"{value:g}" if isinstance(value, float) else str(value)
