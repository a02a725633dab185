"""Writes a methods paragraph from a result's record."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from genehive.errors import InputError, counted
from genehive.method import CHAINED, STAGES
from genehive.models.model import Model
from genehive.pipeline.composing import compose
from genehive.registry import registry

Record = Mapping[str, Any]
Cite = Callable[[str], str]

_WILSON = "Wilson 1927, Journal of the American Statistical Association 22:209"
_NOGUEIRA = "Nogueira, Sechidis and Brown 2018, Journal of Machine Learning Research 18(174):1"
_OPENINGS = {
    "prefilter": "Candidate genes were chosen with the prefilter",
    "search": "The panel was found with the search",
    "fitness": "Candidate panels were scored with the fitness",
    "classifier": "Samples were classified with",
}
_MOST_NAMES = 12


def methods_text(record: Record, model: Model | None, *, grouped: bool) -> dict[str, Any]:
    """Return the paragraph, its numbered references, and every stage with its options."""
    method, references = record["method"], list[str]()

    def cite(citation: str) -> str:
        if citation and citation not in references:
            references.append(citation)
        return f" [{references.index(citation) + 1}]" if citation else ""

    spec, data = _spec("method", method["name"]), record["data"]
    stages = [
        (kind, stage)
        for kind in STAGES
        for stage in (method[kind] if kind in CHAINED else [method[kind]])
        if stage
    ]
    variant = spec and [(kind, stage["name"]) for kind, stage in stages] != [
        (stage.spec.kind, stage.name) for stage in compose(spec.name).stages()
    ]
    classes = ", ".join(f"{name}: {count:,}" for name, count in data["classes"].items())
    sentences = [
        f"A gene panel was selected from {counted(data['genes'], 'gene')} measured in "
        f"{counted(data['samples'], 'sample')}{f' ({classes})' if classes else ''}, with "
        f"{'a variant of ' if variant else ''}the "
        f"method {method['name']}{cite(spec.citation if spec else '')} of genehive "
        f"{record['versions']['genehive']} and random seed {record['seed']}.",
        *_preprocessing(record, model, cite),
    ]
    stages = [
        (kind, stage)
        for kind, stage in stages
        if stage["name"] != "none" and (kind != "classifier" or data["classes"])
    ]
    for kind, opening in _OPENINGS.items():
        if parts := [_describe(kind, stage, cite) for own, stage in stages if own == kind]:
            sentences.append(f"{opening} {', then '.join(parts)}.")
    sentences += [*_limits(record), *_validation(record, grouped, cite)]
    return {"methods": " ".join(sentences), "references": references, "stages": stages}


def _spec(kind: str, name: str) -> Any:
    """Look a component up. A user's own estimator or composition has no record."""
    try:
        return registry().get(kind, name)
    except InputError:
        return None


def _preprocessing(record: Record, model: Model | None, cite: Cite) -> Iterator[str]:
    """Say what was done to the values. A step that these data did not call for is not cited."""
    steps = (*model.predictor.sample_steps, *model.predictor.gene_steps) if model else ()
    specs = {step.transform.describe(): _spec("preprocess", step.name) for step in steps}
    for sentence in record["preprocessing"]:
        spec = specs.get(sentence)
        yield f"{sentence.removesuffix('.')}{cite(spec.citation if spec else '')}."


def _describe(kind: str, stage: Record, cite: Cite) -> str:
    """Name a stage, with the options that were changed. A search may override the others."""
    if not (spec := _spec(kind, stage["name"])):
        return str(stage["name"])
    defaults = json.loads(json.dumps({option.name: option.default for option in spec.all_options}))
    settings = ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in stage["options"].items()
        if value != defaults[name]
    )
    notes = "; ".join(filter(None, [f"“{spec.summary}”", settings]))
    return f"{stage['name']}{cite(spec.citation)} ({notes})"


def _limits(record: Record) -> Iterator[str]:
    method = record["method"]
    if method["max_genes"]:
        yield f"The panel was limited to {counted(method['max_genes'], 'gene')}."
    for key, rule in (("include", "Always included"), ("exclude", "Never considered")):
        if genes := method[key]:
            few = len(genes) <= _MOST_NAMES
            yield f"{rule}: {', '.join(genes) if few else counted(len(genes), 'gene')}."
    if record["cut_short"]:
        limit = "time" if record["cut_short"] == "time_limit" else "evaluation"
        yield f"The search was stopped by its {limit} limit."
    given = set(record["panel"]) <= set(method["include"])
    origin = "was given in advance" if given else "was chosen on all samples"
    yield f"The final panel of {counted(len(record['panel']), 'gene')} {origin}."


def _validation(record: Record, grouped: bool, cite: Cite) -> Iterator[str]:
    if not (held_out := record["held_out"]):
        yield "Its performance on new samples was not estimated."
        return
    low, high = held_out["interval"]
    yield (
        f"Performance was estimated by cross-validation ({record['validation']['description']}), "
        "repeating preprocessing, gene selection and classifier training within each training "
        f"set. Held-out balanced accuracy was {held_out['balanced_accuracy']:.1%} (95% interval "
        f"{low:.1%} to {high:.1%}; chance {held_out['chance']:.1%}). The interval is Wilson's"
        f"{cite(_WILSON)}, on an effective sample size reduced for the overlap of training sets."
    )
    if grouped:
        yield "Related samples were kept on the same side of every split."
    if record["method"]["tuned_on"] and held_out["samples"] < record["data"]["samples"]:
        yield f"Only the {held_out['samples']} samples that were not used in tuning were tested."
    if controls := record["controls"]:
        genes = {
            "top_ranked": "as many top-ranked genes",
            "random_panel": "as many random genes",
            "all_genes": "all genes",
        }
        *others, last = (f"{score:.1%} with {genes[name]}" for name, score in controls.items())
        reached = " and ".join(filter(None, [", ".join(others), last]))
        yield f"On the same folds, the same classifier reached {reached}."
    if (stability := record["stability"]) is not None:
        yield f"The stability of the selection across folds{cite(_NOGUEIRA)} was {stability:.2f}."
    if batches := record["batches"]:
        yield f"Leaving out each batch in turn gave {batches['balanced_accuracy']:.1%}."
    if permutation := record["permutation"]:
        yield (
            f"Repeating the validation on {counted(len(permutation['scores']), 'permutation')} of "
            f"the labels gave p = {permutation['p_value']:.3g}."
        )
