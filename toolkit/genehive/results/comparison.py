"""A finished comparison, as tables and in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.errors import counted, listing
from genehive.files import write_csv
from genehive.results.record import stored_as
from genehive.results.signal import signal_of
from genehive.results.study import (
    StudyRecord,
    shown,
    table_lines,
)
from genehive.results.verdict import fall_across_batches
from genehive.runs.tracking.runs import metrics_of
from genehive.validation.statistics import LEVEL

_UNDERSPENT_BELOW = 0.9


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(StudyRecord):
    """What ``genehive.compare`` returns."""

    kind = "compare"
    seeds: list[int]
    methods: dict[str, dict[str, Any]]
    data: dict[str, dict[str, Any]]
    results: list[dict[str, Any]]
    ranks: dict[str, Any] | None
    panel_rows: list[dict[str, Any]] = stored_as("panels")
    difference_rows: list[dict[str, Any]] = stored_as("differences")
    overlap_rows: list[dict[str, Any]] = stored_as("overlap")
    failure_rows: list[dict[str, Any]] = stored_as("failures")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each method on each data set, with the metrics under their MLflow names."""
        return pd.DataFrame(
            {"data": row["data"], "method": row["method"], **metrics_of(row)}
            for row in self.results
        )

    @property
    def panels(self) -> pd.DataFrame:
        """The final panel of each method, data set and seed, with its search's own scores."""
        return pd.DataFrame(self.panel_rows)

    @property
    def differences(self) -> pd.DataFrame:
        """Each pair's difference in held-out balanced accuracy, with the corrected t-test."""
        return pd.DataFrame(
            {name: value for name, value in row.items() if name != "interval"}
            | dict(zip(("low", "high"), row["interval"] or (None, None), strict=True))
            for row in self.difference_rows
        )

    @property
    def overlap(self) -> pd.DataFrame:
        """How far each pair's final panels agree, and on which genes."""
        return pd.DataFrame(self.overlap_rows)

    @property
    def failures(self) -> pd.DataFrame:
        """The methods that failed on a data set, and why."""
        return pd.DataFrame(self.failure_rows)

    @property
    def failed(self) -> bool:
        return bool(self.failure_rows)

    def write_tables(self, folder: Path) -> None:
        for name in ("table", "panels", "differences", "overlap", "failures"):
            table = getattr(self, name)
            if len(table):
                cells = table.map(lambda cell: "; ".join(cell) if isinstance(cell, list) else cell)
                write_csv(cells, folder / f"{name}.csv")

    @property
    def heading(self) -> str:
        counts = {"method": self.methods, "data set": self.data, "seed": self.seeds}
        parts = [counted(len(of), noun) for noun, of in counts.items()]
        plan = self.validation
        return ", ".join([*parts, plan["description"] if plan else "not validated"])

    def readable(self) -> pd.DataFrame:
        """The main table as text, without the columns that no method has a figure for."""
        table = pd.DataFrame(
            {
                "data": row["data"],
                "method": row["method"],
                f"held-out {self.outcome.label}": self.with_interval(row["held_out"]),
                "each batch left out": self.across_batches(row),
                "after adapt": self.adapted(row),
                "genes": f"{row['genes']:,.1f}",
                "stability": shown(row["stability"], ".2f"),
                "search accuracy (optimistic)": shown(row["search"]["accuracy"], ".1%"),
                "candidates": shown(row["search"]["candidates"], ",.0f"),
                "s/fit": f"{row['seconds']:.3g}",
            }
            for row in self.results
        )
        return table.loc[:, (table != "-").any()]

    @property
    def verdict(self) -> list[str]:
        """What the comparison showed, and what it did not."""
        sentences = [_across_data(self.ranks)] if self.ranks else []
        sentences += [sentence for name in self.data for sentence in _on_data(self, name)]
        if self.validation is None:
            sentences.append("Nothing was validated, so none of these figures is an estimate.")
        sentences += _underspent(self)
        return sentences + [
            f"{row['method']} failed on {row['data']}, in {row['failed']} of {row['fits']} fits: "
            f"{row['error']}"
            for row in self.failure_rows
        ]

    def summary_lines(self) -> list[str]:
        table = table_lines(self.readable()) if self.results else []
        notes = [f"  {name}: {note}" for name, data in self.data.items() for note in data["notes"]]
        return [self.heading, *notes, "", *table, "", *self.verdict]


def _on_data(result: Comparison, name: str) -> Iterator[str]:
    rows = [row for row in result.results if row["data"] == name]
    pairs = [row for row in result.difference_rows if row["data"] == name]
    data = result.data[name]
    if rows and all(signal_of(row) == "not-shown" for row in rows):
        yield f"On {name}, no method does better than chance."
    elif rows and all(signal_of(row) == "confounded" for row in rows):
        yield f"On {name}: {rows[0]['confounders']['reason']}"
    elif pairs:
        yield _lead(
            result, name, rows, [pair for pair in pairs if pair["method"] == pairs[0]["method"]]
        )
    tuned = any(method["tuned_on"] for method in result.methods.values())
    if tuned and 0 < data["tested"] < data["samples"] and not result.validation["test_size"]:
        yield f"On {name}, only the {data['tested']} samples that no tuning saw were tested."
    if fallen := [
        f"{row['method']} {result.across_batches(row)}"
        for row in rows
        if fall_across_batches(row, result.outcome) is not None
    ]:
        yield f"On a batch of {name} that they have never seen, some fall short: {listing(fallen)}."


def _lead(
    result: Comparison, data: str, rows: list[dict[str, Any]], pairs: list[dict[str, Any]]
) -> str:
    leader, outcome = pairs[0]["method"], result.outcome
    score = next(row["held_out"][outcome.measure] for row in rows if row["method"] == leader)
    beaten = [pair["versus"] for pair in pairs if pair["p_holm"] <= LEVEL]
    close = [pair["versus"] for pair in pairs if pair["p_holm"] > LEVEL]
    leads = [
        f"over {listing(names)} {finding}"
        for names, finding in ((beaten, "is unlikely to be chance"), (close, "could be chance"))
        if names
    ]
    opening = f"On {data}, {leader} scored highest ({outcome.shown(score)})."
    return f"{opening} Its lead {'; that '.join(leads)}."


def _across_data(ranks: Mapping[str, Any]) -> str:
    order = sorted(ranks["mean_ranks"].items(), key=lambda entry: entry[1])
    leaders = [name for name, rank in order if rank == order[0][1]]
    finding = (
        f"mean ranks more than {ranks['critical_difference']:.2f} apart are unlikely to be chance"
        if ranks["p_value"] <= LEVEL
        else "the order could be chance"
    )
    return (
        f"Over {len(ranks['data'])} data sets, {' and '.join(leaders)} ranked highest; {finding} "
        f"(Friedman p = {ranks['p_value']:.2g})."
    )


def _underspent(result: Comparison) -> list[str]:
    short = {
        row["method"]: None
        for row in result.results
        if (budget := result.methods[row["method"]]["max_evaluations"])
        and (row["search"]["candidates"] or budget) < _UNDERSPENT_BELOW * budget
    }
    return [f"{listing(short)} stopped before the budget was spent."] if short else []
