"""A finished tuning, as tables and in words."""

from pathlib import Path
from typing import Any

import pandas as pd

from genehive.files import write_csv, write_json
from genehive.method import Method
from genehive.pipeline.composing import compose
from genehive.results.study import (
    ONLY_BATCHES,
    StudyResult,
    across_batches,
    shown,
    table_lines,
    with_interval,
)
from genehive.results.summary import falls_across_batches, only_batches
from genehive.validation.statistics import LEVEL


class Tuning(StudyResult):
    """What ``genehive.tune`` returns."""

    kind = "tune"

    @property
    def method(self) -> Method:
        """The tuned method, which ``method.json`` holds too."""
        return compose(self.record["method"])

    @property
    def held_out(self) -> dict[str, Any] | None:
        """The tuned method's figures on the samples that the tuning never saw."""
        return self.record["tuned"].get("held_out")

    @property
    def trials(self) -> pd.DataFrame:
        """A row for each trial. The best of their scores is optimistic, for being the best."""
        return pd.DataFrame(
            {"trial": row["number"], "state": row["state"], "folds": row["folds"]}
            | row["metrics"]
            | row["params"]
            | {"error": row["error"]}
            for row in self.record["trials"]
        )

    @property
    def failed(self) -> bool:
        return self.held_out is None

    def write(self, folder: Path) -> None:
        from genehive.report.tuning import write_report

        write_json(self.record["method"], folder / "method.json")
        write_csv(self.trials, folder / "trials.csv")
        for entry in self.record["front"]:
            (folder / "front").mkdir(exist_ok=True)
            write_json(entry["method"], folder / "front" / f"trial-{entry['number']}.json")
        write_report(self, folder)

    def trial(self, number: int) -> dict[str, Any]:
        return next(row for row in self.record["trials"] if row["number"] == number)

    @property
    def heading(self) -> str:
        record, states = self.record, self.trials["state"].value_counts()
        counts = ", ".join(f"{count} {state}" for state, count in states.items())
        labels = ", ".join(objective["label"] for objective in record["objectives"])
        return (
            f"{record['method']['name']} on {record['data']['name']}: {states.sum()} trials "
            f"({counts}) on {record['samples']['tuned_on']} samples, for {labels}"
        )

    def changes(self) -> pd.DataFrame:
        """The best trial's settings beside the defaults, as text."""
        defaults, best = self.trial(0)["params"], self.trial(self.record["best"])["params"]
        rows = [
            (name, _text(defaults.get(name, "-")), _text(value), self.record["space"][name])
            for name, value in best.items()
        ]
        return pd.DataFrame(rows, columns=["option", "default", "tuned", "tried"])

    def readable(self) -> pd.DataFrame:
        """The final test, as text."""
        tested = f"on the {self.record['samples']['tested']} unseen samples"
        table = pd.DataFrame(
            {
                tested: role,
                "held-out balanced accuracy": with_interval(figures.get("held_out")),
                "each batch left out": across_batches(figures),
                "genes": shown(figures.get("genes"), ",.1f"),
                "stability": shown(figures.get("stability"), ".2f"),
                "s/fit": shown(figures.get("seconds"), ".3g"),
            }
            for role in ("tuned", "defaults")
            if (figures := self.record[role])
        )
        return table.loc[:, (table != "-").any()]

    def front(self) -> pd.DataFrame:
        """The trials that no other beats in every objective, as text."""
        labels = [objective["label"] for objective in self.record["objectives"]]
        numbers = [entry["number"] for entry in self.record["front"]]
        rows = [[str(number), *map(_text, self.trial(number)["values"])] for number in numbers]
        return pd.DataFrame(rows, columns=["trial on the front", *labels])

    @property
    def verdict(self) -> list[str]:
        """What the final test showed, and what it did not."""
        record, held_out, gain = self.record, self.held_out, self.record["gain"]
        if held_out is None:
            finding = f"The tuned method failed its final test: {record['tuned']['error']}"
        elif held_out["interval"][0] <= held_out["chance"]:
            finding = (
                "No signal was shown: on the unseen samples, the tuned method is no better than "
                f"chance ({held_out['chance']:.1%}) within its uncertainty."
            )
        elif only_batches(record["tuned"], record["data"].get("batch_alone")):
            finding = f"No signal was shown beyond the batches: {ONLY_BATCHES}"
        elif record["best"] == 0:
            finding = "No trial beat the defaults."
        elif gain is None:
            finding = f"The defaults failed the final test: {record['defaults']['error']}"
        elif gain["p_value"] > LEVEL:
            finding = "The tuned method's accuracy is within the noise of the defaults'."
        else:
            side = "more" if gain["difference"] > 0 else "less"
            finding = f"The tuned method is {side} accurate than the defaults."
        if falls_across_batches(record["tuned"]):
            across = across_batches(record["tuned"])
            finding += f" On a batch that it has never seen, it reaches only {across}."
        scores = zip(record["objectives"], self.trial(record["best"])["values"], strict=True)
        own = ", ".join(f"{objective['label']} {_text(value)}" for objective, value in scores)
        failed = [row for row in record["trials"] if row["error"]]
        return [
            finding,
            f"Trial {record['best']} won with {own}: optimistic, being the best of many.",
            *(f"Trial {row['number']} failed: {row['error']}" for row in failed[:1]),
        ]

    def summary_lines(self) -> list[str]:
        tables = [self.changes(), self.front(), self.readable()]
        return [
            self.heading,
            *(f"  {note}" for note in self.record["data"]["notes"]),
            *(line for table in tables if len(table) for line in ("", *table_lines(table))),
            "",
            *self.verdict,
            f"To use it: genehive select DATA --method {self.folder / 'method.json'}",
        ]


def _text(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
