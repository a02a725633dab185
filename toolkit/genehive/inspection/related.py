"""Finds the samples that must stay in one fold, such as replicates, from their values."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Floats, Ints
from genehive.dataset import Dataset, codes
from genehive.errors import counted, listing
from genehive.inspection.faint import faint_sets
from genehive.inspection.findings import Finding
from genehive.inspection.neighbours import Neighbours, both_views, neighbours_of, profiles
from genehive.reading import names

_FEWEST_SAMPLES = 4
# Up to the first, all pairs are compared. Beyond it they are only if some probes have relatives,
# and then in blocks no larger than the second.
_ALWAYS_COMPARED, _MOST_COMPARED = 2000, 16_000
_PROBED_PAIRS, _FEWEST_PROBES = 2_000_000, 16
# A set stands alone with a surprise of log(samples) and this, which chance gives 1 cohort in 100.
_CERTAIN, _LEAST_STEP = 5.0, 0.3
# Sets of a lesser surprise are believed where this share of the cohort is in one.
_CLEAR, _COMMON = 4.0, 0.27
# So are mere nearest neighbours, if they nearly always share the outcome and the next do not.
_AGREEING, _Z_IF_AGREEING, _Z_ANYWAY = 0.9, 2.4, 2.8
_LEAST_GAIN = 0.15
_TOWARD_STRANGERS = 0.75
# With this share of the samples in sets, no fainter ones are looked for.
_SETTLED = 0.85
_MANY_OUTCOMES, _TIMES_CHANCE = 12, 4
_FEWEST_SETS, _MOST_REPLICATES, _LARGEST_NAMED_SET = 4, 5, 8
_REPLICATE_MARK = r"(?<=.)[-_. ][^-_. ]+$|(?<=\d)[A-Za-z]$|(?<=\d)(?:[Rr]ep|[Rr])\d+$"
_TCGA_PATIENT = r"(?i)^(TCGA[-._]\w\w[-._]\w{4})(?:[-._]|$)"


class Related(NamedTuple):
    """``groups`` are the given ones, joined by what was found."""

    groups: pd.Series | None
    findings: list[Finding]


def related_samples(dataset: Dataset, logs: Floats, populations: Ints) -> Related:
    """``logs`` are some of the genes. A joined group takes the name of its first member."""
    index, given = dataset.X.index, dataset.groups
    owners = np.arange(len(index)) if given is None else pd.factorize(given)[0]
    # Groups of one sample each are the user's word that they are separate subjects.
    separate = given is not None and given.is_unique
    findings: list[Finding] = []
    for kind, reason, sets in _sets(dataset, logs, populations, separate=separate):
        pairs = _as_pairs(sets)
        if (news := np.isin(sets, sets[owners != owners[pairs[:, 0]]])).any():
            findings += _findings(dataset, kind, reason, np.where(news, sets, -1))
            owners = linked(len(index), np.vstack([_as_pairs(owners), pairs]))
    if not findings:
        return Related(given, [])
    labels = np.asarray(index if given is None else given, object)
    return Related(pd.Series(labels[owners], index, name="group"), findings)


def linked(count: int, pairs: Ints) -> Ints:
    """Return for each row the lowest row that a chain of pairs joins it to."""
    owners = np.arange(count)
    while (owners[pairs[:, 0]] != owners[pairs[:, 1]]).any():
        np.minimum.at(owners, pairs, owners[pairs].min(axis=1, keepdims=True))
        owners = owners[owners]
    return owners


def _sets(
    dataset: Dataset, logs: Floats, populations: Ints, *, separate: bool
) -> Iterator[tuple[str, str, Ints]]:
    """Yield kinds of finding, what their samples are, and a code for each sample's set."""
    index = dataset.X.index
    if not separate and "TCGA" in "".join(index).upper():
        patients = index.str.extract(_TCGA_PATIENT, expand=False).str.upper()
        yield "patients", "Samples of one TCGA patient", _coded(patients.to_series())
    if len(index) < _FEWEST_SAMPLES or not logs.shape[1]:
        return
    rows, truth = profiles(logs), dataset.truth
    outcomes = populations if truth is None else np.unique(truth, return_inverse=True)[1]
    certain, likely, nearest = (np.arange(len(rows)) for _ in range(3))
    if not (blocks := _blocks(rows)):
        return
    for block in blocks:
        found = _in_block(rows[block], outcomes[block], populations[block])
        certain[block], likely[block], nearest[block] = (block[each] for each in found)
    offered = _named_sets(dataset) if dataset.groups is None else ()
    if named := [each for each in offered if _hold_neighbours(each[1], nearest, populations)]:
        # A patient's age repeats with the ID, but also ties with other patients'.
        yield "replicates", *max(named, key=lambda each: len(np.unique(each[1])))
    reason = "Samples that are far closer to each other than to any other"
    yield "near-duplicates", reason, certain
    if not separate and (likely != certain).any():
        reason = "Samples that resemble each other as replicates do"
        yield "replicates", reason, likely
    settled = named or np.mean(np.bincount(likely)[likely] > 1) > _SETTLED
    if dataset.groups is not None or settled:
        return
    if not dataset.classes and truth is not None and _are_told_by_outcome(outcomes, nearest):
        yield "replicates", "Samples with the same follow-up, being alike in values too,", outcomes
    elif (faint := faint_sets(rows, logs, outcomes)) is not None:
        faint = np.where(_in_tight_class(faint, populations), -1 - np.arange(len(rows)), faint)
        reason = "Samples that may be noisy replicates, which so few genes cannot tell for sure,"
        yield "replicates", reason, pd.factorize(faint)[0]


def _blocks(rows: Floats) -> list[Ints]:
    """Return the sets of rows within which all pairs are to be compared."""
    count = len(rows)
    if count <= _ALWAYS_COMPARED:
        return [np.arange(count)]
    probes = max(_FEWEST_PROBES, _PROBED_PAIRS // count)
    asked = np.random.default_rng(0).choice(count, probes, replace=False)
    near = neighbours_of(asked, rows, rows.shape[1])
    if not (_are_certain(near, count).any() or np.mean(near.surprise > _CLEAR) > 2 * _COMMON):
        return []
    # Relatives lie close along any direction, so that few are parted by cuts across one.
    return np.array_split(np.argsort(rows @ rows[0]), -(-count // _MOST_COMPARED))


def _in_block(rows: Floats, outcomes: Ints, populations: Ints) -> tuple[Ints, Ints, Ints]:
    """Return each sample's certain set, its likely set, and its nearest neighbour."""
    count, (near, plain) = len(rows), both_views(rows)
    first, rank = np.nonzero(np.arange(near.rows.shape[1]) < near.inside[:, None])
    second = near.rows[first, rank]
    pairs = np.column_stack([first, second])
    mutual = np.isin(first * count + second, second * count + first)
    loose, mutual_sets = mutual | (rank == 0), linked(count, pairs[mutual])
    certain = mutual & _are_certain(near, count)[pairs].all(axis=1)
    among_nearest = np.arange(plain.rows.shape[1]) < near.inside[first, None]
    certain &= ((plain.rows[first] == second[:, None]) & among_nearest).any(axis=1)
    certain &= ~_in_tight_class(mutual_sets, populations, _MOST_REPLICATES)[first]
    clear = mutual & (near.surprise > _CLEAR)[pairs].all(axis=1)
    clear &= ~_in_tight_class(mutual_sets, populations)[first]

    in_clear = np.unique(first[clear])
    common = len(in_clear) >= max(_COMMON * count, 2 * _FEWEST_SETS)
    likely = certain
    if common or _would_leak(linked(count, pairs[loose]), near, plain, outcomes, populations):
        loose &= outcomes[first] == outcomes[second]
        if common:  # The clear sets show how close relatives are, and how close strangers.
            within, beyond = (
                np.median(near.distances[in_clear, near.inside[in_clear] + at]) for at in (-1, 0)
            )
            loose &= near.distances[first, rank] < within + _TOWARD_STRANGERS * (beyond - within)
        likely = certain | clear | loose
        too_large = _in_tight_class(linked(count, pairs[likely]), populations)
        likely &= certain | clear | ~too_large[first]
    return linked(count, pairs[certain]), linked(count, pairs[likely]), near.rows[:, 0]


def _are_certain(near: Neighbours, count: int) -> Bools:
    return (near.surprise > np.log(count) + _CERTAIN) & (near.step > _LEAST_STEP)


def _would_leak(
    sets: Ints, near: Neighbours, plain: Neighbours, outcomes: Ints, populations: Ints
) -> bool:
    """Whether a sample's nearest gives its outcome away, as the nearest outside its set does not.

    A real difference between classes reaches beyond the first few neighbours.
    """
    beyond = (sets[plain.rows] != sets[:, None]).argmax(axis=1)
    inside = outcomes[near.rows[:, 0]] == outcomes
    outside = outcomes[plain.rows[np.arange(len(sets)), beyond]] == outcomes
    gains = np.bincount(sets, (inside * 1.0 - outside) * ~_in_tight_class(sets, populations))
    least = _Z_IF_AGREEING if inside.mean() >= _AGREEING else _Z_ANYWAY
    return bool(gains.sum() > max(least * np.sqrt(gains @ gains), _LEAST_GAIN * len(sets)))


def _named_sets(dataset: Dataset) -> Iterator[tuple[str, Ints]]:
    """Yield the sets that the sheet's columns and the samples' names would make."""
    if dataset.annotations is not None:
        for name, cells in dataset.annotations.items():
            if name in dataset.outcome_columns:
                continue
            entries = cells.mask(cells.astype(str).str.casefold().isin(names.MISSING))
            yield f"Samples with the same {name}, being alike in values too,", _coded(entries)
    stems = dataset.X.index.str.replace(_REPLICATE_MARK, "", regex=True).to_series()
    # Subjects are numbered; conditions, such as WT_ctrl or LumA, are not.
    numbered = stems.where(stems.str.contains(r"\d").to_numpy(bool))
    yield "Samples that are alike in name and in values", _coded(numbered)


def _hold_neighbours(sets: Ints, nearest: Ints, populations: Ints) -> bool:
    """Whether these are many small sets, in which most samples find their nearest."""
    sizes = np.bincount(sets)
    shared = sizes[sets] > 1
    if (sizes > 1).sum() < _FEWEST_SETS or sizes[sets][shared].mean() > _LARGEST_NAMED_SET:
        return False
    if _in_tight_class(sets, populations)[shared].mean() > 1 / 2:
        return False
    by_chance = ((sizes[sets] - 1) / np.bincount(populations + 1)[populations + 1])[shared].mean()
    return bool(np.mean((sets[nearest] == sets)[shared]) >= (1 + min(by_chance, 1)) / 2)


def _are_told_by_outcome(outcomes: Ints, nearest: Ints) -> bool:
    """Whether outcomes are so many that they mark patients, and neighbours share them."""
    sizes = np.bincount(outcomes)[outcomes]
    agreeing, by_chance = np.mean(outcomes[nearest] == outcomes), np.mean(sizes - 1) / len(sizes)
    is_fine = sizes.mean() <= _LARGEST_NAMED_SET and len(np.unique(outcomes)) >= _MANY_OUTCOMES
    return bool(is_fine and agreeing > max(_COMMON, _TIMES_CHANCE * by_chance))


def _in_tight_class(sets: Ints, populations: Ints, spared: int = 0) -> Bools:
    """Mark the sets that hold a whole class, or most of one and more than ``spared`` samples.

    Those are alike for their class, and to keep them together would leave none to learn from.
    """
    _, places, counts = np.unique(
        sets * (populations.max() + 2) + populations + 1, return_inverse=True, return_counts=True
    )
    together, whole = counts[places], np.bincount(populations + 1)[populations + 1]
    tight = ((together == whole) & (whole > 1)) | (together > np.maximum(whole / 2, max(spared, 1)))
    return np.isin(sets, sets[tight])


def _findings(dataset: Dataset, kind: str, reason: str, sets: Ints) -> Iterator[Finding]:
    members = dataset.X.index.to_series()[sets >= 0].groupby(sets[sets >= 0], sort=False)
    named = [tuple(each) for each in members.agg(list)]

    def finding(kind: str, sentence: str, some: list[tuple[str, ...]]) -> Finding:
        shown = listing((" = ".join(each[:_LARGEST_NAMED_SET]) for each in some), 3)
        samples = tuple(name for each in some for name in each)
        return Finding(kind, f"{sentence} ({counted(len(some), 'set')}): {shown}.", samples)

    yield finding(kind, f"{reason} stay in one fold", named)
    if kind == "near-duplicates" and (y := codes(dataset.y)) is not None:
        kinds = pd.Series(y).where(y >= 0)[sets >= 0].groupby(sets[sets >= 0], sort=False).nunique()
        if mixed := [each for each, count in zip(named, kinds, strict=True) if count > 1]:
            yield finding("conflicting-labels", "Check such samples with different classes", mixed)


def _coded(entries: pd.Series) -> Ints:
    """Number the entries. Each sample without one is a set of its own."""
    sets = pd.factorize(entries)[0]
    return np.where(sets < 0, len(sets) + np.arange(len(sets)), sets)


def _as_pairs(sets: Ints) -> Ints:
    """Pair each row with the first of its set."""
    _, first, places = np.unique(sets, return_index=True, return_inverse=True)
    return np.column_stack([first[places], np.arange(len(sets))])
