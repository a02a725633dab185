"""Writes a methods paragraph from a result's record."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from genehive.errors import InputError
from genehive.inspection.findings import counted
from genehive.method import CHAINED, STAGES
from genehive.registry import registry

Record = Mapping[str, Any]

_WILSON = "Wilson 1927, Journal of the American Statistical Association 22:209"
_NOGUEIRA = "Nogueira, Sechidis and Brown 2018, Journal of Machine Learning Research 18(174):1"
_OPENINGS = {
    "preprocess": "This preprocessing used",
    "prefilter": "Candidate genes were chosen with the prefilter",
    "search": "The panel was found with the search",
    "fitness": "Candidate panels were scored with the fitness",
    "classifier": "Samples were classified with",
}
_MOST_NAMES = 12
_MOST_OPTIONS = 4


def methods_text(record: Record, *, grouped: bool) -> dict[str, Any]:
    """Return the paragraph, its numbered references, and every stage with its options."""
    method, references = record["method"], list[str]()

    def cite(citation: str) -> str:
        if citation and citation not in references:
            references.append(citation)
        return f" [{references.index(citation) + 1}]" if citation else ""

    spec, data = _spec("method", method["name"]), record["data"]
    classes = ", ".join(f"{name}: {count:,}" for name, count in data["classes"].items())
    sentences = [
        f"A gene panel was selected from {counted(data['genes'], 'gene')} measured in "
        f"{counted(data['samples'], 'sample')}{f' ({classes})' if classes else ''}, with the "
        f"method {method['name']}{cite(spec.citation if spec else '')} of genehive "
        f"{record['versions']['genehive']} and random seed {record['seed']}.",
        *record["preprocessing"],
    ]
    stages = [
        (kind, stage)
        for kind in STAGES
        for stage in (method[kind] if kind in CHAINED else [method[kind]])
        if stage and stage["name"] != "none" and (kind != "classifier" or data["classes"])
    ]
    for kind, opening in _OPENINGS.items():
        parts = [_describe(kind, stage, cite) for own, stage in stages if own == kind]
        if parts := list(filter(None, parts)):
            sentences.append(f"{opening} {', then '.join(parts)}.")
    sentences += [*_limits(record), *_validation(record, grouped, cite)]
    return {"methods": " ".join(sentences), "references": references, "stages": stages}


def _spec(kind: str, name: str) -> Any:
    """Look a component up. A user's own estimator or composition has no record."""
    try:
        return registry().get(kind, name)
    except InputError:
        return None


def _describe(kind: str, stage: Record, cite: Callable[[str], str]) -> str:
    """Name a stage, with the options that were changed; if none was, and they are few, all."""
    if not (spec := _spec(kind, stage["name"])):
        return str(stage["name"])
    options = {name: value for name, value in stage["options"].items() if value not in (None, [])}
    defaults = json.loads(json.dumps({option.name: option.default for option in spec.all_options}))
    changed = {name: value for name, value in stage["options"].items() if value != defaults[name]}
    shown = changed or (options if len(options) <= _MOST_OPTIONS else {})
    settings = ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in shown.items()
    )
    # A preprocessor has already described itself, in a sentence of the record.
    notes = "; ".join(filter(None, ["" if kind == "preprocess" else f"“{spec.summary}”", settings]))
    if not (notes or spec.citation):
        return ""
    return f"{stage['name']}{cite(spec.citation)}" + (f" ({notes})" if notes else "")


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


def _validation(record: Record, grouped: bool, cite: Callable[[str], str]) -> Iterator[str]:
    if not (held_out := record["held_out"]):
        yield "Its performance on new samples was not estimated."
        return
    low, high = held_out["interval"]
    yield (
        f"Performance was estimated by cross-validation ({record['validation']['description']}), "
        "repeating preprocessing, gene selection and classifier training within each training "
        f"set. Held-out balanced accuracy was {held_out['balanced_accuracy']:.1%} (95% Wilson "
        f"interval{cite(_WILSON)} {low:.1%} to {high:.1%}; chance {held_out['chance']:.1%})."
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
        reached = ", ".join(f"{score:.1%} with {genes[name]}" for name, score in controls.items())
        yield f"On the same folds, the same classifier reached {reached}."
    if record["stability"] is not None:
        yield f"The stability of the selection{cite(_NOGUEIRA)} was {record['stability']:.2f}."
    if batches := record["batches"]:
        yield f"Leaving out each batch in turn gave {batches['balanced_accuracy']:.1%}."
    if permutation := record["permutation"]:
        yield (
            f"Repeating the validation on {counted(len(permutation['scores']), 'permutation')} of "
            f"the labels gave p = {permutation['p_value']:.3g}."
        )
