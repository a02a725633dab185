"""Makes one ``Dataset`` of several cohorts. Nothing here learns from an outcome."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from genehive.dataset import Dataset
from genehive.errors import InputError, counted, listing
from genehive.reading import names, roles
from genehive.reading.matching import Matches, loosest, match_genes
from genehive.reading.tables import texts_of
from genehive.values.logs import log_like


def pool(cohorts: Sequence[Dataset]) -> Dataset:
    """Stack cohorts of distinct names on the genes that they share."""
    _refuse_unlike_outcomes(cohorts)
    known = [each.symbols.dropna().to_dict() for each in cohorts[::-1] if each.symbols is not None]
    symbols = {gene: symbol for some in known for gene, symbol in some.items()}
    genes, matches, by_symbol = _shared_genes(cohorts, symbols)
    index, sizes = _sample_names(cohorts), [len(each.X) for each in cohorts]
    mixed = len({each.values.kind for each in cohorts}) > 1
    values, undetected = np.empty((len(index), len(genes))), None
    for each, found, end in zip(cohorts, matches, np.cumsum(sizes), strict=True):
        X, rows = each.X.to_numpy(np.float64), slice(end - len(each.X), end)
        values[rows] = found.take(log_like(X, each.values) if mixed else X)
        if each.undetected is not None:
            undetected = np.zeros(values.shape, bool) if undetected is None else undetected
            undetected[rows] = each.undetected[:, found.places]

    notes = [note for note in cohorts[0].notes if all(note in each.notes for each in cohorts)]
    notes += [
        f"{each.name}: {note}" for each in cohorts for note in each.notes if note not in notes
    ]
    notes.append(_account(cohorts, len(genes), by_symbol, mixed))
    first = cohorts[0]
    labels = [cell for each in cohorts if each.y is not None for cell in texts_of(each.y)]
    y = pd.Series(roles.unified(labels, notes), index, object, "class") if labels else None
    named = {} if by_symbol else {gene: symbols[gene] for gene in genes if gene in symbols}
    times = [each.survival for each in cohorts if each.survival is not None]
    sheet = _annotations(cohorts, index)
    outcome = {names.folded(name) for each in cohorts for name in each.outcome_columns}
    pooled = Dataset(
        pd.DataFrame(values, index, pd.Index(genes, object), copy=False),
        y,
        _kept_apart(cohorts, [each.groups for each in cohorts], index, "group"),
        _kept_apart(cohorts, [each.batches for each in cohorts], index, "batch"),
        pd.Series(named, dtype=object, name="symbol") if named else None,
        name=" + ".join(each.name for each in cohorts),
        notes=tuple(notes),
        annotations=sheet,
        values_kind="log" if mixed else first.values.kind,
        label_name=first.label_name,
        asked=first.asked,
        outcome_columns=tuple(name for name in sheet if names.folded(str(name)) in outcome),
        survival=pd.concat(times).set_axis(index) if times else None,
        cohorts=pd.Series(
            np.repeat([each.name for each in cohorts], sizes), index, object, "cohort"
        ),
        cohort_values={each.name: each.values for each in cohorts},
        undetected=undetected,
        gaps=first.gaps,
        own_genes=tuple(gene for each in cohorts for gene in each.own_genes),
        settled=tuple(column for each in cohorts for column in each.settled),
        criteria=tuple(dict.fromkeys(kept for each in cohorts for kept in each.criteria)),
    )
    positive = next((each.positive_class for each in cohorts if each.positive_class), None)
    return replace(pooled, positive_class=positive) if positive in pooled.classes else pooled


def _refuse_unlike_outcomes(cohorts: Sequence[Dataset]) -> None:
    for part, what in (("y", "classes"), ("survival", "survival times")):
        lacking = [each.name for each in cohorts if getattr(each, part) is None]
        if 0 < len(lacking) < len(cohorts):
            raise InputError(
                f"There are no {what} for {listing(lacking)}, as there are for the other cohorts. "
                "Give --labels once for each cohort, in their order, or one sheet for all."
            )


def _shared_genes(
    cohorts: Sequence[Dataset], symbols: dict[str, str]
) -> tuple[list[str], list[Matches], bool]:
    """Return the genes, where each cohort has them, and whether they go by their symbols."""

    def find(genes: Sequence[str], by_symbol: bool) -> list[Matches]:
        return [
            match_genes(
                genes,
                each.X.columns,
                wanted_symbols=None if by_symbol else symbols,
                offered_symbols=symbols,
                any_probe=by_symbol,
            )
            for each in cohorts
        ]

    genes = cohorts[0].X.columns.tolist()
    matches = find(genes, False)
    if by_symbol := any(each.by_symbol for each in matches):
        spelt = [
            symbols.get(gene, names.unsuffixed(gene)).split("///")[0].strip() for gene in genes
        ]
        genes = list(dict(zip(loosest(spelt), spelt, strict=True)).values())
        matches = find(genes, True)
    shared = np.logical_and.reduce([each.found for each in matches])
    if not shared.any():
        examples = (f"{each.name} has {listing(each.X.columns[:2])}" for each in cohorts)
        raise InputError(
            f"No gene is in every cohort: {'; '.join(examples)}. Give each cohort's gene symbols "
            "with --annotation, or leave out the cohort that differs."
        )
    genes = [genes[at] for at in np.flatnonzero(shared).tolist()]
    return genes, matches if shared.all() else find(genes, by_symbol), by_symbol


def _sample_names(cohorts: Sequence[Dataset]) -> pd.Index:
    samples = [sample for each in cohorts for sample in each.X.index]
    if len(set(samples)) < len(samples):
        samples = [f"{each.name}:{sample}" for each in cohorts for sample in each.X.index]
    return pd.Index(samples, object, name="sample")


def _kept_apart(
    cohorts: Sequence[Dataset], parts: Sequence[pd.Series | None], index: pd.Index, role: str
) -> pd.Series | None:
    """Batch 1 of one study is not batch 1 of another. A cohort without batches is one batch."""
    if all(part is None for part in parts):
        return None
    cells: list[str] = []
    for each, part in zip(cohorts, parts, strict=True):
        if part is None and role == "batch":
            cells += [each.name] * len(each.X)
        else:
            own = "sample " + each.X.index if part is None else part
            cells += [f"{each.name}:{name}" for name in own]
    return pd.Series(cells, index, object, role)


def _annotations(cohorts: Sequence[Dataset], index: pd.Index) -> pd.DataFrame:
    """Stack the sheets. Headings that differ only in case are one column."""
    spelling: dict[str, str] = {}
    columns: dict[str, list[str]] = {}
    start = 0
    for each in cohorts:
        for name, cells in () if each.annotations is None else each.annotations.items():
            heading = spelling.setdefault(names.folded(str(name)), str(name))
            column = columns.setdefault(heading, [""] * len(index))
            column[start : start + len(cells)] = texts_of(cells)
        start += len(each.X)
    return pd.DataFrame(columns, index, dtype=object)


def _account(cohorts: Sequence[Dataset], n_genes: int, by_symbol: bool, mixed: bool) -> str:
    sizes = (
        f"{each.name} ({counted(len(each.X), 'sample')}, {counted(each.X.shape[1], 'gene')}, "
        f"{each.values.kind})"
        for each in cohorts
    )
    how = ""
    if by_symbol:
        how = ", matched by symbol, each sample's brightest probe standing for its gene"
    scale = " Their values were put on one logarithmic scale." if mixed else ""
    return (
        f"Pooled {listing(sizes, 20)} on the {counted(n_genes, 'gene')} that all have{how}.{scale}"
    )
