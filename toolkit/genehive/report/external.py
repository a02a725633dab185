"""The page of a model's test on another cohort."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from genehive.report.charts import BLUE, PALE, Chart
from genehive.report.estimate import Score, score_plot
from genehive.report.outcomes import tiles, view_of
from genehive.report.page import write_page
from genehive.report.sections import Section
from genehive.report.tone import Tone, tone_of
from genehive.results.external import ExternalTest
from genehive.results.signal import signal_of


def write_report(result: ExternalTest, folder: Path, *, figures: Sequence[str] = ()) -> None:
    outcome, held_out, sections = result.outcome, result.held_out, []
    if held_out and result.predictions is not None:
        sections.append(_beside_training(result, held_out))
        sections += view_of(outcome).sections(outcome, held_out, result.predictions)
    calls, withheld = result.calls, result.calls["reason"] != ""
    answers = calls[~withheld].drop(columns="reason").select_dtypes(exclude="number")
    values = {
        "reasons": calls[withheld].groupby("reason").groups,
        "counts": answers.iloc[:, 0].value_counts().to_dict(),
    }
    sections.append(Section("cohort", "The cohort", "cohort.html", values=values))
    head = {"tone": _tone(result), "tiles": held_out and tiles(outcome, held_out)}
    write_page(folder, "external.html", result, sections, figures=figures, **head)


def _tone(result: ExternalTest) -> Tone:
    outcome, held_out, training = result.outcome, result.held_out, result.training_held_out
    if held_out is None:
        return Tone("plain", "No outcomes to test against")
    if result.trained_on:
        return Tone("bad", "Not an independent test")
    if held_out[outcome.measure] is None:
        return Tone("plain", "Only one class to test against")
    figures = {"held_out": held_out}
    tone = tone_of(outcome, figures, signal_of(figures))
    if training and tone.look != "bad" and held_out["interval"][1] < training[outcome.measure]:
        return Tone("weak", "Below the training estimate")
    return tone


def _beside_training(result: ExternalTest, held_out: Mapping[str, Any]) -> Section:
    outcome, charts = result.outcome, {}
    sides = [("This cohort", held_out, BLUE), ("Training", result.training_held_out, PALE)]
    scores = [
        Score(name, figures[outcome.measure], ink, figures["interval"])
        for name, figures, ink in sides
        if figures and figures[outcome.measure] is not None
    ]
    if held_out[outcome.measure] is not None:
        charts["scores"] = Chart([score_plot(outcome, scores, held_out["chance"])], wide=True)
    training = tiles(outcome, result.training_held_out) if result.training_held_out else []
    values = {"here": tiles(outcome, held_out), "training": {tile.name: tile for tile in training}}
    return Section("performance", "Beside the training estimate", "beside.html", charts, values)
