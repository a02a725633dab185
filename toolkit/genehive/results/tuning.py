"""A finished tuning, as tables and in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.errors import listing
from genehive.files import write_csv, write_json
from genehive.method import Method
from genehive.pipeline.composing import compose
from genehive.pipeline.stages import check_trusted
from genehive.results.record import stored_as, unstored
from genehive.results.signal import signal_of
from genehive.results.study import (
    StudyRecord,
    shown,
    table_lines,
)
from genehive.results.verdict import fall_across_batches
from genehive.validation.statistics import LEVEL


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tuning(StudyRecord):
    """What ``genehive.tune`` returns."""

    kind = "tune"
    best: int
    tuned: dict[str, Any]
    defaults: dict[str, Any]
    gain: dict[str, Any] | None
    samples: dict[str, int]
    data: dict[str, Any]
    seed: int
    objectives: list[dict[str, Any]]
    space: dict[str, str]
    importance: dict[str, float]
    method_record: dict[str, Any] = stored_as("method")
    trial_rows: list[dict[str, Any]] = stored_as("trials")
    front_rows: list[dict[str, Any]] = stored_as("front")
    nested: bool = False
    idle: list[str] = field(default_factory=list)
    trust: Sequence[str] = unstored(())

    @property
    def method(self) -> Method:
        """The tuned method, which ``method.json`` holds too."""
        check_trusted(self.method_record, self.trust, self.folder)
        return compose(self.method_record)

    @property
    def held_out(self) -> dict[str, Any] | None:
        """The tuned method's figures on the samples that the tuning never saw."""
        return self.tuned.get("held_out")

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial. The best of their scores is optimistic, for being the best."""
        return pd.DataFrame(
            {"trial": row["number"], "state": row["state"], "folds": row["folds"]}
            | row["metrics"]
            | row["params"]
            | {"error": row["error"]}
            for row in self.trial_rows
        )

    @property
    def failed(self) -> bool:
        return self.held_out is None

    def write_tables(self, folder: Path) -> None:
        write_json(self.method_record, folder / "method.json")
        write_csv(self.trials, folder / "trials.csv")
        for entry in self.front_rows:
            (folder / "front").mkdir(exist_ok=True)
            write_json(entry["method"], folder / "front" / f"trial-{entry['number']}.json")

    def trial(self, number: int) -> dict[str, Any]:
        return next(row for row in self.trial_rows if row["number"] == number)

    @property
    def heading(self) -> str:
        states = self.trials["state"].value_counts()
        counts = ", ".join(f"{count} {state}" for state, count in states.items())
        labels = ", ".join(objective["label"] for objective in self.objectives)
        return (
            f"{self.method_record['name']} on {self.data['name']}: {states.sum()} trials "
            f"({counts}) on {self.samples['tuned_on']} samples, for {labels}"
        )

    def changes(self) -> pd.DataFrame:
        """The best trial's settings beside the defaults, as text."""
        defaults, best = self.trial(0)["params"], self.trial(self.best)["params"]
        rows = [
            (name, _text(defaults.get(name, "-")), _text(value), self.space[name])
            for name, value in best.items()
        ]
        return pd.DataFrame(rows, columns=["option", "default", "tuned", "tried"])

    def readable(self) -> pd.DataFrame:
        """The final test, as text."""
        tested = f"on {self.samples['tested']} unseen samples"
        table = pd.DataFrame(
            {
                tested: role,
                f"held-out {self.outcome.label}": self.with_interval(figures.get("held_out")),
                "each batch left out": self.across_batches(figures),
                "after adapt": self.adapted(figures),
                "genes": shown(figures.get("genes"), ",.1f"),
                "stability": shown(figures.get("stability"), ".2f"),
                "s/fit": shown(figures.get("seconds"), ".3g"),
            }
            for role, figures in (("tuned", self.tuned), ("defaults", self.defaults))
            if figures
        )
        return table.loc[:, (table != "-").any()]

    def front(self) -> pd.DataFrame:
        """The trials that no other beats in every objective, as text."""
        labels = [objective["label"] for objective in self.objectives]
        numbers = [entry["number"] for entry in self.front_rows]
        rows = [[str(number), *map(_text, self.trial(number)["values"])] for number in numbers]
        return pd.DataFrame(rows, columns=["trial on the front", *labels])

    @property
    def verdict(self) -> list[str]:
        """What the final test showed, and what it did not."""
        held_out, gain = self.held_out, self.gain
        if held_out is None:
            finding = f"The tuned method failed its final test: {self.tuned['error']}"
        elif signal_of(self.tuned) == "not-shown":
            finding = (
                "No signal was shown: on the unseen samples, the tuned method is no better than "
                f"chance ({self.outcome.shown(held_out['chance'])}) within its uncertainty."
            )
        elif signal_of(self.tuned) == "confounded":
            finding = self.tuned["confounders"]["reason"]
        elif self.best == 0:
            finding = "No trial beat the defaults."
        elif gain is None:
            finding = f"The defaults failed the final test: {self.defaults['error']}"
        elif gain["p_value"] > LEVEL:
            finding = "The tuned method does the same as the defaults, within the noise."
        else:
            side = "better" if gain["difference"] > 0 else "worse"
            finding = f"The tuned method does {side} than the defaults."
        if fall_across_batches(self.tuned, self.outcome) is not None:
            across = self.across_batches(self.tuned)
            finding += f" On a batch that it has never seen, it reaches only {across}."
        scores = zip(self.objectives, self.trial(self.best)["values"], strict=True)
        own = ", ".join(f"{objective['label']} {_text(value)}" for objective, value in scores)
        failed = [row for row in self.trial_rows if row["error"]]
        return [
            finding,
            *self._size_change(),
            f"Trial {self.best} won with {own}: optimistic, being the best of many.",
            *(
                [f"Not tuned, for having no effect here: {listing(self.idle)}."]
                if self.idle
                else []
            ),
            *(f"Trial {row['number']} failed: {row['error']}" for row in failed[:1]),
        ]

    def _size_change(self) -> list[str]:
        before, after = self.defaults.get("genes"), self.tuned.get("genes")
        if before is None or after is None:
            return []
        if round(before) == round(after):
            return [f"Across folds, the panel stays at about {after:.0f} genes."]
        return [
            f"Across folds, tuning takes the panel from about {before:.0f} genes to {after:.0f}."
        ]

    def summary_lines(self) -> list[str]:
        tables = [self.changes(), self.front(), self.readable()]
        return [
            self.heading,
            *(f"  {note}" for note in self.data["notes"]),
            *(line for table in tables if len(table) for line in ("", *table_lines(table))),
            "",
            *self.verdict,
            f"To use it: genehive select DATA --method {self.folder / 'method.json'}",
        ]


def _text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
