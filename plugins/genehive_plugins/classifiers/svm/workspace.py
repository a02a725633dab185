"""The arrays that the SVM kernels work in. They are made once, and serve every subset."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from genehive.contracts import Bools, Floats, Ints
from genehive.folds import Folds
from genehive_plugins.classifiers.svm.lanes import LANES, padded_zeros

MOST_C_TIMES_KERNEL = 1e9
"""Beyond this, rounding error would swamp the margins, so the kernel is scaled down to it. That
is the same as a smaller C, and the hyperplane has long stopped depending on C by then."""

DUAL, GAP, LOWER, UPPER, LABEL = range(5)
COLUMN, DIRECTION = range(2)

_STATE = np.dtype(
    [
        ("first", "i8"),  # the pair's classes
        ("second", "i8"),
        ("first_start", "i8"),  # where their samples start
        ("second_start", "i8"),
        ("members", "i8"),  # its number of samples, of which `split` are of the first class
        ("split", "i8"),
        ("first_row", "i8"),
        ("first_inverse", "i8"),
        ("basis", "i8"),  # the size of the basis
        ("stamp", "i8"),  # the kernel, or for a fold's state the fold, that it was solved for
        ("bias", "f8"),
        ("scale", "f8"),  # the largest kernel value met
        ("noise", "f8"),  # an estimate of the rounding error in the gaps
        ("loose", "?"),  # whether the problem left the bias open
    ],
    align=True,
)
_NOW = np.dtype(
    [
        ("subset", "i8"),  # stamps, which rise with every new subset, kernel and fold
        ("kernel", "i8"),
        ("fold", "i8"),
        ("genes", "i8"),
        ("rank", "i8"),  # a bound on the kernel's rank
        ("gamma", "f8"),  # 0 for the linear kernel
        ("warm", "?"),
    ],
    align=True,
)


class Workspace(NamedTuple):
    """State ``p`` is class pair ``p`` on all its samples; ``p + pairs`` is that pair in a fold.

    Samples are sorted by class. Kernel rows are computed when they are first needed, and stamped.
    """

    now: Any
    states: Any
    members: Ints  # pairs by samples
    panel: Floats  # the subset's genes by samples
    peaks: Floats  # the most that each gene can add to C times a linear kernel
    distances: Floats  # squared; they outlast a Gaussian kernel whose gamma changes by fold
    distance_stamps: Ints
    gram: Floats
    gram_stamps: Ints
    rows: Floats  # from each pair's first_row: gram, cut down to its members
    row_stamps: Ints
    vectors: Floats  # states by (DUAL, GAP, LOWER, UPPER, LABEL) by members
    basis: Ints  # states by places, from 1
    inverse: Floats  # from each state's first_inverse; place 0 is the bias
    scratch: Floats
    leaving: Ints


class Splits(NamedTuple):
    """The classes and the folds."""

    y: Ints
    pair_of: Ints
    tested: Ints
    test_starts: Ints
    removed: Ints  # the samples that each fold does not train on
    removed_starts: Ints
    present: Bools  # folds by classes: whether the fold trains on the class
    class_counts: Ints
    order: Ints  # folds that lately had an error come first, so that early exits come early


def class_pairs(n_classes: int) -> list[tuple[int, int]]:
    """The pairs, in libsvm's order."""
    return list(combinations(range(n_classes), 2))


def class_costs(y: Ints, C: float, class_weight: Any) -> Floats:
    """The bound on the duals of each class."""
    sizes = np.bincount(y)
    if class_weight == "balanced":
        return C * len(y) / (len(sizes) * sizes)
    return C * np.array([(class_weight or {}).get(code, 1.0) for code in range(len(sizes))], float)


def make_workspace(sizes: Ints, costs: Floats, *, warm: bool = False) -> Workspace:
    """Lay out the memory for classes of these sizes, with no genes yet."""
    pairs, starts, n = np.array(class_pairs(len(sizes))), np.cumsum(sizes) - sizes, sizes.sum()
    states = np.zeros(2 * len(pairs), _STATE)
    first, second = states["first"], states["second"] = np.tile(pairs.T, 2)
    states["first_start"], states["second_start"] = starts[first], starts[second]
    states["split"] = sizes[first]
    counts = states["members"] = sizes[first] + sizes[second]
    states["first_row"] = np.cumsum(counts) - counts
    states["first_inverse"] = np.cumsum(counts + 2) - (counts + 2)
    widest, n_rows = counts.max(), counts.sum() // 2
    vectors = padded_zeros(len(states), 5, widest)
    place = np.arange(vectors.shape[2])
    in_first = place < sizes[first, None]
    in_second = ~in_first & (place < counts[:, None])
    vectors[:, UPPER] = in_first * costs[first, None]
    vectors[:, LOWER] = in_second * -costs[second, None]
    vectors[:, LABEL] = 1.0 * in_first - in_second
    members = place + np.where(
        in_first, starts[first, None], (starts[second] - sizes[first])[:, None]
    )
    now = np.zeros(1, _NOW)
    now["warm"] = warm
    return Workspace(
        now,
        states,
        members[: len(pairs)],
        panel=padded_zeros(0, n),
        peaks=np.zeros(0),
        distances=padded_zeros(n, n),
        distance_stamps=np.zeros(n, np.int64),
        gram=padded_zeros(n + 1, n),  # copying whole lanes may read past the end of a row
        gram_stamps=np.zeros(n, np.int64),
        rows=padded_zeros(n_rows, widest + LANES),
        row_stamps=np.zeros(n_rows, np.int64),
        vectors=vectors,
        basis=np.zeros((len(states), widest + 2), np.int64),
        inverse=padded_zeros((counts + 2).sum(), widest + 2),
        scratch=padded_zeros(2, widest + 2),
        leaving=np.zeros(widest, np.int64),
    )


def make_splits(y: Ints, folds: Folds, by_class: Ints) -> Splits:
    """Lay out the folds, for samples taken in the order ``by_class``."""
    pair_of = np.zeros((y.max() + 1,) * 2, np.int64)
    for p, (first, second) in enumerate(class_pairs(len(pair_of))):
        pair_of[first, second] = pair_of[second, first] = p
    present = folds.trains @ (y[:, None] == np.arange(len(pair_of)))
    removed = ~folds.trains[:, by_class]
    return Splits(
        y=y[by_class].astype(np.int64),
        pair_of=pair_of,
        tested=np.argsort(by_class)[folds.tested],
        test_starts=folds.starts,
        removed=np.nonzero(removed)[1].copy(),
        removed_starts=np.cumsum([0, *removed.sum(axis=1)]),
        present=present,
        class_counts=present.sum(axis=1),
        order=np.arange(len(present)),
    )
