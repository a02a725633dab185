"""A finished comparison, as tables and in words."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.errors import listing
from genehive.files import write_csv
from genehive.results.study import (
    ONLY_BATCHES,
    StudyResult,
    across_batches,
    shown,
    table_lines,
    with_interval,
)
from genehive.results.summary import falls_across_batches, only_batches
from genehive.runs.tracking.runs import metrics_of
from genehive.validation.statistics import LEVEL

_UNDERSPENT_BELOW = 0.9


class Comparison(StudyResult):
    """What ``genehive.compare`` returns."""

    kind = "compare"

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method on each data set, with the metrics under their MLflow names."""
        return pd.DataFrame(
            {"data": row["data"], "method": row["method"], **metrics_of(row)}
            for row in self.record["results"]
        )

    @property
    def panels(self) -> pd.DataFrame:
        """The final panel of each method, data set and seed, with its search's own scores."""
        return pd.DataFrame(self.record["panels"])

    @property
    def differences(self) -> pd.DataFrame:
        """Each pair's difference in held-out balanced accuracy, with the corrected t-test."""
        return pd.DataFrame(
            {name: value for name, value in row.items() if name != "interval"}
            | dict(zip(("low", "high"), row["interval"] or (None, None), strict=True))
            for row in self.record["differences"]
        )

    @property
    def overlap(self) -> pd.DataFrame:
        """How far each pair's final panels agree, and on which genes."""
        return pd.DataFrame(self.record["overlap"])

    @property
    def failures(self) -> pd.DataFrame:
        """The methods that failed on a data set, and why."""
        return pd.DataFrame(self.record["failures"])

    @property
    def failed(self) -> bool:
        return bool(self.record["failures"])

    def write(self, folder: Path) -> None:
        from genehive.report.comparison import write_report

        for name in ("table", "panels", "differences", "overlap", "failures"):
            table = getattr(self, name)
            if len(table):
                cells = table.map(lambda cell: "; ".join(cell) if isinstance(cell, list) else cell)
                write_csv(cells, folder / f"{name}.csv")
        write_report(self, folder)

    @property
    def heading(self) -> str:
        record = self.record
        counts = {"method": record["methods"], "data set": record["data"], "seed": record["seeds"]}
        parts = [f"{len(of)} {noun}{'s' * (len(of) > 1)}" for noun, of in counts.items()]
        plan = record["validation"]
        return ", ".join([*parts, plan["description"] if plan else "not validated"])

    def readable(self) -> pd.DataFrame:
        """The main table as text, without the columns that no method has a figure for."""
        table = pd.DataFrame(
            {
                "data": row["data"],
                "method": row["method"],
                "held-out balanced accuracy": with_interval(row["held_out"]),
                "each batch left out": across_batches(row),
                "genes": f"{row['genes']:,.1f}",
                "stability": shown(row["stability"], ".2f"),
                "search accuracy (optimistic)": shown(row["search"]["accuracy"], ".1%"),
                "candidates": shown(row["search"]["candidates"], ",.0f"),
                "s/fit": f"{row['seconds']:.3g}",
            }
            for row in self.record["results"]
        )
        return table.loc[:, (table != "-").any()]

    @property
    def verdict(self) -> list[str]:
        """What the comparison showed, and what it did not."""
        record = self.record
        sentences = [_across_data(record["ranks"])] if record["ranks"] else []
        sentences += [sentence for name in record["data"] for sentence in _on_data(record, name)]
        if record["validation"] is None:
            sentences.append("Nothing was validated, so none of these figures is an estimate.")
        sentences += _underspent(record)
        return sentences + [
            f"{row['method']} failed on {row['data']}, in {row['failed']} of {row['fits']} fits: "
            f"{row['error']}"
            for row in record["failures"]
        ]

    def summary_lines(self) -> list[str]:
        table = table_lines(self.readable()) if self.record["results"] else []
        notes = [
            f"  {name}: {note}"
            for name, data in self.record["data"].items()
            for note in data["notes"]
        ]
        return [self.heading, *notes, "", *table, "", *self.verdict]


def _on_data(record: Mapping[str, Any], name: str) -> Iterator[str]:
    rows = [row for row in record["results"] if row["data"] == name]
    held_out = [row["held_out"] for row in rows]
    pairs = [row for row in record["differences"] if row["data"] == name]
    data = record["data"][name]
    tuned = any(method["tuned_on"] for method in record["methods"].values())
    if tuned and 0 < data["tested"] < data["samples"] and not record["validation"]["test_size"]:
        yield f"On {name}, only the {data['tested']} samples that no tuning saw were tested."
    if held_out and all(each and each["interval"][0] <= each["chance"] for each in held_out):
        yield f"On {name}, no method does better than chance."
    elif rows and all(only_batches(row, data.get("batch_alone")) for row in rows):
        yield f"On {name}, no signal was shown beyond the batches: {ONLY_BATCHES}"
    elif pairs:
        leader = pairs[0]["method"]
        beaten = [p["versus"] for p in pairs if p["method"] == leader and p["p_holm"] <= LEVEL]
        if beaten:
            yield f"On {name}, {leader} does better than {listing(beaten)}."
        else:
            yield f"On {name}, no method is behind {leader} by more than the noise."
    if fallen := [
        f"{row['method']} {across_batches(row)}" for row in rows if falls_across_batches(row)
    ]:
        yield f"On a batch of {name} that they have never seen, some fall short: {listing(fallen)}."


def _across_data(ranks: Mapping[str, Any]) -> str:
    order = sorted(ranks["mean_ranks"].items(), key=lambda entry: entry[1])
    named = listing(f"{name} {rank:.2f}" for name, rank in order)
    finding = (
        f"ranks more than {ranks['critical_difference']:.2f} apart differ"
        if ranks["p_value"] <= LEVEL
        else "the order could be chance"
    )
    return (
        f"Mean ranks over {len(ranks['data'])} data sets: {named}; {finding} "
        f"(Friedman p = {ranks['p_value']:.2g})."
    )


def _underspent(record: Mapping[str, Any]) -> list[str]:
    short = {
        row["method"]: None
        for row in record["results"]
        if (budget := record["methods"][row["method"]]["max_evaluations"])
        and (row["search"]["candidates"] or budget) < _UNDERSPENT_BELOW * budget
    }
    return [f"{listing(short)} stopped before the budget was spent."] if short else []
