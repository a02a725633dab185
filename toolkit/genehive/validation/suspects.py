"""What might give away the outcome in place of the genes: the sheet's columns, and the assay."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from genehive.contracts import Floats, Ints, Training
from genehive.dataset import Dataset, codes
from genehive.inspection import headings
from genehive.reading import names, roles
from genehive.values import technical, undetected
from genehive.values.logs import log_like

BATCHES = "the batches"

_UNITS_IN_A_BIN = 4
_NUMBERS_AMONG_ENTRIES = 0.9
_NEARLY_ALL = 0.97
# A column with more entries is hardly a batch.
_MOST_BATCHES = 24
# The share of a covariate's variance that a column must account for, to be another form of it.
_OF_A_COVARIATE = 0.7
# Gaps outside every panel can act only through normalising, which takes this share of the cells.
_GAPS_THAT_MATTER = 0.01


class Suspect(NamedTuple):
    """Samples that are alike in it share one of the ``bins``; -1 is unknown.

    ``difference`` says how a level differs between the classes, if it does. One that is ``excused``
    by its heading condemns no run, but is named if the calls follow it.
    """

    name: str
    bins: Ints
    advice: str = ""
    difference: str | None = None
    excused: bool = False


def suspects(dataset: Dataset, training: Training, used: Ints) -> Iterator[Suspect]:
    """``used`` are the genes of the panels, which are not to be taken for the samples' level."""
    if (batches := codes(dataset.batches)) is not None and not _same(batches, training.cohorts):
        yield Suspect(BATCHES, batches, "Each class needs samples in several batches.")
    yield from _of_the_sheet(dataset, training)
    yield from _of_the_assay(dataset, training, used)


def _of_the_sheet(dataset: Dataset, training: Training) -> Iterator[Suspect]:
    if dataset.annotations is None:
        return
    declared = {*dataset.outcome_columns, *(each.name for each in dataset.encoding)}
    known = codes(dataset.batches), training.cohorts
    populations = training.outcome.populations(training.labels)
    for name, cells in dataset.annotations.items():
        said = headings.words(name := str(name))
        if name in declared or names.heads_ids(name) or names.is_a(names.UNNAMED, name):
            continue
        excused = bool(said & headings.DISEASE and not said & headings.HANDLING)
        bins = _binned_cells(cells, training)
        if bins.max() < 1 or any(_same(bins, each) for each in known):
            continue
        if _repeats_a_covariate(bins, training):
            continue
        # What is recorded for one class alone, as a tumour's size is, describes that class.
        if len(np.unique(populations[bins >= 0])) < len(np.unique(populations)):
            continue
        excused |= not said & headings.HANDLING and _restates(said, cells, bins, dataset, training)
        if excused and (cells.nunique() > _MOST_BATCHES or _names_the_disease(cells, dataset)):
            continue
        advice = (
            "If that is a batch, test across it with --batch-column. "
            "If it describes the disease, take the column out of the file."
        )
        yield Suspect(f"the column {name}", bins, advice, excused=excused)


def _repeats_a_covariate(bins: Ints, training: Training) -> bool:
    """The model is meant to follow such a column, as the year of birth beside the age."""
    if training.covariates is None:
        return False
    covariates = pd.DataFrame(training.covariates[bins >= 0])
    by_bin = covariates.groupby(bins[bins >= 0])
    freedom = (by_bin.count() - 1).clip(lower=0)
    within = (by_bin.var() * freedom).sum() / freedom.sum()
    return bool((within < (1 - _OF_A_COVARIATE) * covariates.var()).any())


def _restates(
    said: set[str], cells: pd.Series, bins: Ints, dataset: Dataset, training: Training
) -> bool:
    """Whether a column gives the outcome away, and its heading or entries say that it means to."""
    strata, known = training.strata, bins >= 0
    pairs, counts = np.unique(bins[known] * (strata.max() + 1) + strata[known], return_counts=True)
    commonest = pd.Series(counts).groupby(pairs // (strata.max() + 1)).max()
    if said & headings.UNITS_OF_TIME and not said & headings.PERSON:
        return True
    if commonest.sum() < _NEARLY_ALL * known.sum():
        return bool(said & {"time", "score", "ratio"})
    if said & (headings.NAMING | headings.words(training.outcome.name or "")):
        return True
    return _names_the_disease(cells, dataset)


def _names_the_disease(cells: pd.Series, dataset: Dataset) -> bool:
    entries = headings.words(" ".join(map(str, cells.unique())))
    meaning = headings.DISEASE | headings.words(" ".join(dataset.classes)) | {"normal", "control"}
    return any(not word.isdigit() for word in entries & meaning)


def _of_the_assay(dataset: Dataset, training: Training, used: Ints) -> Iterator[Suspect]:
    X, values = training.X, training.values
    others = technical.spaced(np.delete(np.arange(X.shape[1]), used), len(X))
    used = technical.spaced(used, len(X))
    some, in_panels = X.take(others, axis=1), X.take(used, axis=1)
    level = technical.shared_level(some, values, training.cohorts) if len(others) else None
    if level is not None:
        populations = training.outcome.populations(training.labels)
        name = "sequencing depth" if values.of_reads else "overall brightness"
        folds, difference = technical.fold_change(level, populations), None
        if folds:  # Logarithms do not say what their base is.
            difference = f"in {name}" if values.kind == "log" else f"{folds:.1f}-fold in {name}"
        yield Suspect(name, _binned(level, training), difference=difference)
    if values.kind != "discrete":
        columns, marked = np.r_[used, others], dataset.undetected
        both = np.hstack([in_panels, some])
        missed = undetected(log_like(both, values))[0] if marked is None else marked[:, columns]
        if (counts := technical.faint_genes_missed(both, missed, values)) is not None:
            name = "the number of genes detected"
            yield Suspect(name, _binned(counts, training), "That is usually sequencing depth.")
    gaps = np.isnan(in_panels), np.isnan(some)
    if gaps[0].any() or gaps[1].sum() > _GAPS_THAT_MATTER * some.size:
        advice = "If a gap means that a gene was not detected, say so with --gaps undetected."
        yield Suspect("the gaps", _binned(technical.gap_pattern(np.hstack(gaps)), training), advice)


def _binned_cells(cells: pd.Series, training: Training) -> Ints:
    """Numbers and dates are alike if they are near, and other entries if they are the same."""
    places, distinct = pd.factorize(cells.astype(str))
    entries = pd.Series(list(map(names.folded, distinct)), dtype=object)
    entries = entries.mask(entries.isin(roles.no_entry(list(distinct))))
    numbers = pd.to_numeric(entries, errors="coerce")
    if numbers.count() < _NUMBERS_AMONG_ENTRIES * entries.count():
        dates = pd.to_datetime(entries.str.upper(), errors="coerce", format="ISO8601", utc=True)
        numbers = dates.rank()
    if numbers.count() < _NUMBERS_AMONG_ENTRIES * entries.count():
        return pd.factorize(entries)[0][places]
    by_sample = numbers.to_numpy(np.float64)[places]
    if (np.diff(by_sample) == 1).all():  # the rows' own numbers
        return np.full(len(cells), -1)
    return _binned(by_sample, training)


def _binned(numbers: Floats, training: Training) -> Ints:
    """Cut the sorted numbers into small bins. Equal numbers stay together."""
    groups = training.groups
    size = _UNITS_IN_A_BIN * (1 if groups is None else len(groups) / len(np.unique(groups)))
    known = ~np.isnan(numbers)
    _, places, counts = np.unique(numbers[known], return_inverse=True, return_counts=True)
    bins = np.full(len(numbers), -1)
    bins[known] = ((np.cumsum(counts) - counts / 2) // size)[places]
    return bins


def _same(bins: Ints, other: Ints | None) -> bool:
    """Whether two sets of codes divide the samples alike."""
    return other is not None and np.array_equal(pd.factorize(bins)[0], pd.factorize(other)[0])
