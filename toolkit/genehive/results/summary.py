"""A result in words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from genehive.errors import printable
from genehive.validation.outer import CONTROLS

if TYPE_CHECKING:
    from genehive.results.result import Result

_MOST_GENES_SHOWN = 40
_UNSTABLE_BELOW = 0.4


def verdict(record: Mapping[str, Any]) -> list[str]:
    """Say what the validation showed, and what it did not."""
    held_out = record["held_out"]
    if held_out is None:
        return ["This panel was not validated, so how it will do on new samples is unknown."]
    estimate, (low, high) = held_out["balanced_accuracy"], held_out["interval"]
    chance = held_out["chance"]
    if not _shows_signal(held_out, record["permutation"]):
        return [
            f"No signal was shown: the held-out balanced accuracy, {estimate:.1%}, is no better "
            f"than chance ({chance:.1%}) within its uncertainty, from {held_out['samples']} "
            "samples. Do not rely on this panel."
        ]
    findings = {finding["kind"] for finding in record["data"]["findings"]}
    by_batch = record["data"].get("batch_alone", 1.0) if "batch-confounded" in findings else None
    if only_batches(record, by_batch):
        return [
            f"No signal was shown beyond the batches: they cannot be left out, so the "
            f"held-out {estimate:.0%} may only measure batch. Do not rely on this panel."
        ]
    sentences = [
        f"On new samples like these, expect a balanced accuracy of about {estimate:.0%} "
        f"({low:.0%} to {high:.0%}); chance is {chance:.0%}."
    ]
    if record["method"]["tuned_on"] and held_out["samples"] < record["data"]["samples"]:
        sentences.append(f"Only the {held_out['samples']} samples that no tuning saw were tested.")
    if record["method"]["include"]:
        sentences.append("That holds only if the included genes were chosen without these samples.")
    gains = record["gain_over_controls"] or {}
    if beaten := [CONTROLS[name] for name, (least, _) in gains.items() if least > 0]:
        sentences.append(f"The selection does better than {' and '.join(beaten)}.")
    unbeaten = [name for name, (least, _) in gains.items() if least <= 0]
    if level := [CONTROLS[name] for name in unbeaten if estimate <= record["controls"][name]]:
        sentences.append(f"The selection does no better than {' or '.join(level)}.")
    if ahead := [CONTROLS[name] for name in unbeaten if estimate > record["controls"][name]]:
        sentences.append(f"Within the noise, it does no better than {' or '.join(ahead)}.")
    if by_batch and not record["batches"]:
        sentences.append(
            f"Part of that may be batch, which alone gives {by_batch:.0%}: do not rely on calls of "
            "a class that lies within one batch."
        )
    if falls_across_batches(record):
        across = record["batches"]["balanced_accuracy"]
        sentences.append(f"On a batch that it has never seen, it reaches only {across:.0%}.")
    if record.get("hedge"):
        sentences.append(
            f"Held-out calls claimed a probability of {held_out['confidence']:.0%} on average, so "
            f"the saved model's probabilities are toned down to match the {estimate:.0%}."
        )
    if record["stability"] is not None and record["stability"] < _UNSTABLE_BELOW:
        sentences.append("Folds chose different genes, so this panel is one of many as good.")
    return sentences


def only_batches(figures: Mapping[str, Any], batch_alone: float | None) -> bool:
    """Whether confounded batches, which could not be left out, may explain a method's score."""
    if figures.get("batches") or not (figures["held_out"] and batch_alone):
        return False
    return bool(batch_alone >= figures["held_out"]["interval"][0])


def falls_across_batches(figures: Mapping[str, Any]) -> bool:
    """Whether leaving out batches scores below the interval of the ordinary folds."""
    batches = figures.get("batches")
    return bool(batches and batches["balanced_accuracy"] < figures["held_out"]["interval"][0])


def _shows_signal(held_out: Mapping[str, Any], permutation: Mapping[str, Any] | None) -> bool:
    """A permutation test decides, if it has the 19 shuffles that a p-value of 0.05 takes."""
    if permutation and len(permutation["scores"]) >= 19:
        return bool(permutation["p_value"] <= 0.05)
    matched = permutation and permutation["p_value"] > 1 / (len(permutation["scores"]) + 1)
    return held_out["interval"][0] > held_out["chance"] and not matched


def summary_lines(result: Result) -> list[str]:
    """The text that the command prints."""
    record, data = result.record, result.record["data"]
    classes = f", {len(data['classes'])} classes" if data["classes"] else ""
    places = {"Run folder": result.folder, "MLflow run": result.tracking}
    lines = [
        f"{record['method']['name']} on {data['name']}: "
        f"{data['samples']:,} samples, {data['genes']:,} genes{classes}",
        *(f"  {note}" for note in (*data["notes"], *record["preprocessing"])),
        *(f"  {finding['message']}" for finding in data["findings"]),
        "",
        *_panel_lines(result),
        "",
        *(f"{label:<28}{value}" for label, value in _figures(record)),
        "",
        *result.verdict,
        "",
        *(f"{label}  {place}" for label, place in places.items() if place),
    ]
    return [printable(line) for line in lines]


def _panel_lines(result: Result) -> Iterator[str]:
    genes = result.genes.head(_MOST_GENES_SHOWN)
    validated = result.record["held_out"] is not None
    count = f"{len(result.genes):,} gene{'s' if len(result.genes) > 1 else ''}"
    yield f"Panel of {count}" + (", with the share of folds that chose each" if validated else "")
    names = (
        genes["gene"] + "  " + genes["symbol"] if "symbol" in genes else genes["gene"]
    ).tolist()
    for name, frequency in zip(names, genes["fold_frequency"], strict=True):
        yield f"  {name:<{max(map(len, names))}}  {frequency:4.0%}" if validated else f"  {name}"
    if len(result.genes) > len(genes):
        yield f"  and {len(result.genes) - len(genes):,} more, in panel.csv"


def _figures(record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    if held_out := record["held_out"]:
        low, high = held_out["interval"]
        yield (
            "Held-out balanced accuracy",
            f"{held_out['balanced_accuracy']:.1%} (95% interval {low:.1%} to {high:.1%}; "
            f"{record['validation']['description']})",
        )
        auc = "" if held_out["auc"] is None else f", AUC {held_out['auc']:.3f}"
        brier = "" if held_out["brier"] is None else f", Brier score {held_out['brier']:.3f}"
        yield "", f"accuracy {held_out['accuracy']:.1%}, MCC {held_out['mcc']:.3f}{auc}{brier}"
        if positive := record["data"]["positive_class"]:
            rates = held_out["per_class"][positive]
            shown = [name for name in ("sensitivity", "specificity") if rates[name] is not None]
            yield "", f"for {positive}: " + ", ".join(f"{n} {rates[n]:.1%}" for n in shown)
    if search := record["search"]:
        accuracy = "" if search["accuracy"] is None else f", accuracy {search['accuracy']:.1%}"
        objective = f"{next(iter(record['front'][0]))} " if record["front"] else ""
        yield (
            "Search score (optimistic)",
            f"{objective}{search['score']:.4g}{accuracy}; {search['candidates']:,} candidates in "
            f"{search['seconds']:.1f} s",
        )
    if record["cut_short"]:
        limit = record["cut_short"].replace("_", "-")
        yield "Cut short", f"by --{limit}; the panel is the best found until then"
    if record["stability"] is not None:
        yield "Stability", f"{record['stability']:.2f} (Nogueira; 1 if every fold chose alike)"
    if controls := record["controls"]:
        yield (
            "Controls, same folds",
            ", ".join(f"{name.replace('_', ' ')} {score:.1%}" for name, score in controls.items()),
        )
    if record["batches"]:
        yield "Each batch left out", f"{record['batches']['balanced_accuracy']:.1%}"
    if permutation := record["permutation"]:
        shuffles = len(permutation["scores"])
        yield "Permutation test", f"p = {permutation['p_value']:.3g} from {shuffles} shuffles"
