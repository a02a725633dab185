"""Applies a saved model to a new cohort, or adapts it to one."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.dataset import Dataset
from genehive.errors import counted, listing, printable
from genehive.files import new_folder, write_csv, write_text
from genehive.models.evaluation import known_labels
from genehive.models.model import Model, load
from genehive.models.population import assumed_shares, shares_in_words
from genehive.runs.folder import vacant_folder

Place = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Called:
    """A cohort's ``calls`` by a ``model``, and ``notes`` on them, the gravest first."""

    model: Model
    cohort: Dataset
    calls: pd.DataFrame
    notes: list[str]

    def summary(self, *places: str) -> str:
        """Say what was called and, if outcomes are known, how well. ``places`` say where it is."""
        reasons = self.calls["reason"]
        withheld, shares = reasons[reasons != ""], assumed_shares(self.model.predictor)
        lines = [
            *self.notes,
            *self.cohort.notes,
            f"Called {len(reasons) - len(withheld)} of {len(reasons)} samples.",
            *(f"Withheld {count}: {reason}." for reason, count in withheld.value_counts().items()),
            *([shares_in_words(shares)] if shares else []),
            *places,
        ]
        text = "\n".join(map(printable, lines))
        if not self.cohort.labelled.any():
            return text
        unscored = "No sample has an outcome that the model knows, so nothing was scored."
        evaluation = self.model.evaluate(self.cohort, self.calls)
        return f"{text}\n\n{evaluation or unscored}"


def predict(
    run_dir: Place,
    data: Any,
    *,
    adapt: bool = False,
    prevalence: Any = None,
    trust: str = "",
    **read_options: Any,
) -> Called:
    """Call a cohort. Adapting uses its labels only if most samples have none to be scored by."""
    model = load(run_dir, trust=trust).for_population(prevalence)
    cohort = model.read_cohort(data, **read_options)
    if not adapt:
        return Called(model, cohort, *model.call_cohort(cohort))
    is_test = 2 * len(known_labels(cohort, model.classes)) > len(cohort.X)
    return _adapted(model, replace(cohort, y=None) if is_test else cohort, cohort)


def adapt(
    run_dir: Place, data: Any, *, out: Place | None = None, trust: str = "", **read_options: Any
) -> tuple[Called, Path]:
    """Freeze an adapted model in a new folder. It has no estimate: the old one is not its own."""
    model = load(run_dir, trust=trust)
    destination = vacant_folder(out, f"{model.method}-adapted")
    cohort = model.read_cohort(data, **read_options)
    called = _adapted(model, cohort, cohort)
    caveat = (
        f"This is the model of {Path(run_dir).expanduser().resolve().name}, adapted to "
        f"{cohort.name}. That run's estimate does not hold for it: score labelled samples that it "
        "was not adapted to, with genehive predict --report."
    )
    with new_folder(destination) as folder:
        called.model.save(folder / "model")
        write_csv(called.calls.reset_index(), folder / "calls.csv")
        write_text(f"{printable(caveat)}\n\n{called.summary()}\n", folder / "adaptation.txt")
    return replace(called, notes=[*called.notes, caveat]), destination


def _adapted(model: Model, reference: Dataset, cohort: Dataset) -> Called:
    model, doubts = model.adapt_to_cohort(reference)
    calls, notes = model.call_cohort(cohort)
    notes = [*doubts, *notes]
    if done := model.predictor.adaptation:
        labels = f"{done.labelled} with a label" if done.labelled else "using no labels"
        notes.append(f"Adapted to {counted(done.samples, 'sample')}, {labels}.")
        if len(done.shares) > 1 and done.labelled < done.samples:
            names = (model.classes[code] for code in model.predictor.rule.classes)
            shares = (f"{share:.0%} {name}" for share, name in zip(done.shares, names, strict=True))
            notes.append(
                f"They were taken to be about {listing(shares)}. If that is far off, label about "
                "five samples of each class, and give them to genehive adapt."
            )
    return Called(model, cohort, calls, notes)
