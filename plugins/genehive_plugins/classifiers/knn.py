"""Cross-validates k nearest neighbours on many gene subsets.

Squared distances are sums over genes, so they are carried from one subset to the next by adding
and subtracting the genes that differ. They are stored in tiles of eight tested samples, whose
nearest neighbours are found side by side, by minima and maxima alone. Each distance carries its
training sample's class in its lowest bits.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive.pipeline.folds import Folds
from genehive_plugins.classifiers.checked import UNSURE, CheckedScorer, by_gene
from genehive_plugins.classifiers.lanes import (
    LANES,
    load,
    padded_zeros,
    spread,
    store,
    tagged,
    where,
)
from genehive_plugins.classifiers.standard import Neighbors

_ROWS = 4  # training samples in one pass of `_rank`
_RANKS = 6  # ranks in one pass of `_rank`
_CLASS_BITS = 255
_FAR = 1e300
_MOST_DISTANCES = 2**25
_Rows = NDArray[np.uint32]


class _Walk(NamedTuple):
    """The distances of the last subset. ``blank`` is zero, or far where a sample does not train.

    ``held`` is the count of that subset's genes, then the genes. ``wear`` is the sum of all the
    magnitudes that have passed through the distances, which bounds their rounding error.
    """

    distances: Floats
    blank: Floats
    held: Ints
    wear: Floats


class NeighborScorer(CheckedScorer):
    def __init__(self, X: Floats, y: Ints, folds: Folds, n_neighbors: int, weights: str) -> None:
        super().__init__(Neighbors, X, y, folds, n_neighbors=n_neighbors, weights=weights)
        n_samples, n_slots = len(y), len(self.truth)
        spare_rows, spare_slots = -n_samples % _ROWS, -n_slots % LANES
        trains = np.pad(folds.trains[self.fold_of], ((0, spare_slots), (0, spare_rows)))
        tiles = trains.reshape(-1, LANES, trains.shape[1]).transpose(0, 2, 1)
        # A tile's rows start with the samples that any of its slots trains on; it reads no more.
        needed = tiles.any(axis=2)
        samples = np.argsort(~needed, axis=1, kind="stable")
        tiles = np.take_along_axis(tiles, samples[:, :, None], axis=1)
        blank = np.where(tiles, 0.0, _FAR).reshape(len(tiles), -1)
        distances = padded_zeros(*blank.shape)
        distances[:] = blank
        self.answer = partial(
            _answer,
            *by_gene(np.pad(X, ((0, spare_rows), (0, 0)))),
            samples.astype(np.uint32, order="C"),
            np.pad(y, (0, spare_rows))[samples].astype(np.int64, order="C"),
            -(-needed.sum(axis=1) // _ROWS) * _ROWS,
            np.pad(folds.tested.astype(np.int64), (0, spare_slots)),
            distances,
            blank,
            np.zeros(X.shape[1] + 1, np.int64),
            np.zeros(1),
            n_neighbors,
            weights == "distance",
        )


def scorer(
    X: Floats, y: Ints, folds: Folds, *, n_neighbors: int, weights: str
) -> NeighborScorer | None:
    covered = (
        n_neighbors <= folds.trains.sum(axis=1).min()
        and y.max() <= _CLASS_BITS
        and len(y) * len(folds.tested) <= _MOST_DISTANCES
    )
    return NeighborScorer(X, y, folds, n_neighbors, weights) if covered else None


@kernel()
def _answer(
    values: Floats,
    magnitudes: Floats,
    samples: _Rows,
    classes: Ints,
    depths: Ints,
    tested: Ints,
    distances: Floats,
    blank: Floats,
    held: Ints,
    wear: Floats,
    k: int,
    weighted: bool,
    genes: Ints,
    starts: Ints,
    calls: Ints,
    probabilities: Floats,
) -> None:
    walk = _Walk(distances, blank, held, wear)
    nearest, rest = np.empty((k // _RANKS + 1) * _RANKS * LANES), np.empty(distances.shape[1])
    changed, signs = np.empty(len(held), np.int64), np.empty(len(held))
    own, weights, outcome = np.empty((2, LANES)), np.ones(k * LANES), np.empty(3 * LANES)
    votes = np.empty((probabilities.shape[1], LANES))
    exact = len(probabilities) > 0
    for position in range(len(calls)):
        subset = genes[starts[position] : starts[position + 1]]
        count, error = _walk_to(subset, walk, magnitudes, exact and weighted, changed, signs)
        for tile, depth in enumerate(depths):
            for index in range(0, count, 2):
                a, b = values[changed[index]], values[changed[index + 1]]
                for lane in range(LANES):
                    sample = tested[tile * LANES + lane]
                    own[0, lane], own[1, lane] = a[sample], b[sample]
                rows = samples[tile, :depth]
                _add_genes(distances[tile], rows, own, a, signs[index], b, signs[index + 1])
            y = classes[tile, :depth]
            _rank(distances[tile], y, rest, nearest)
            if weighted:
                for index in range(len(weights)):
                    weights[index] = 1 / np.sqrt(nearest[index])
            _vote(nearest, k, weights, votes, outcome)
            first = tile * LANES
            for lane in range(min(LANES, calls.shape[1] - first)):
                call, best, second = (
                    int(outcome[lane]),
                    outcome[LANES + lane],
                    outcome[2 * LANES + lane],
                )
                last = nearest[(k - 1) * LANES + lane]
                tied = nearest[k * LANES + lane] - last <= error
                if weighted:
                    # A weight's relative error is largest for the nearest neighbour.
                    unsure = tied or not (best - second) * nearest[lane] > 2 * best * error
                else:
                    unsure = tied and _tie_matters(
                        distances[tile], y, lane, last, error, k, call, exact
                    )
                calls[position, first + lane] = UNSURE if unsure else call
                if exact:
                    total = votes[:, lane].sum()
                    for code in range(len(votes)):
                        probabilities[first + lane, code] = votes[code, lane] / total


@kernel()
def _walk_to(
    subset: Ints, walk: _Walk, magnitudes: Floats, afresh: bool, changed: Ints, signs: Floats
) -> tuple[int, float]:
    """List the genes to add or subtract, with a blank after them, to reach this subset.

    Returns their count, and a bound on the error of the distances and of scikit-learn's.
    """
    held = walk.held[1 : 1 + walk.held[0]]
    old = new = count = 0
    size = passing = 0.0
    while old < len(held) or new < len(subset):
        leaves = new == len(subset) or (old < len(held) and held[old] < subset[new])
        stays = not leaves and old < len(held) and held[old] == subset[new]
        gene = held[old] if leaves else subset[new]
        passing += magnitudes[gene]
        size += 0.0 if leaves else magnitudes[gene]
        if not stays:
            changed[count], signs[count] = gene, -1.0 if leaves else 1.0
            count += 1
        old += leaves or stays
        new += not leaves
    walk.wear[0] += count * passing
    if afresh or count > len(subset) or walk.wear[0] > (1000 + len(subset)) * size:
        distances, blank = walk.distances.reshape(-1), walk.blank.reshape(-1)
        for index in range(len(blank)):
            distances[index] = blank[index]
        count, walk.wear[0] = len(subset), len(subset) * size
        for index in range(count):
            changed[index], signs[index] = subset[index], 1.0
    changed[count], signs[count] = 0, 0.0
    walk.held[0] = len(subset)
    for index in range(len(subset)):
        walk.held[1 + index] = subset[index]
    return count, 4e-15 * walk.wear[0] + 1e-12 * size + 1e-290


@kernel(forceinline=True)
def _add_genes(
    distances: Floats,
    samples: _Rows,
    own: Floats,
    a: Floats,
    a_sign: float,
    b: Floats,
    b_sign: float,
) -> None:
    """Add two genes to one tile. ``own`` holds their values in the tested samples."""
    a_own, b_own = load(own, (0, 0)), load(own, (1, 0))
    for row in range(len(samples)):
        da, db = a[samples[row]] - a_own, b[samples[row]] - b_own
        with_a = load(distances, (row * LANES,)) + a_sign * da * da
        store(distances, (row * LANES,), with_a + b_sign * db * db)


@kernel(forceinline=True)
def _rank(distances: Floats, y: Ints, rest: Floats, nearest: Floats) -> None:
    """Fill ``nearest``, ranks by lanes, with the smallest distances of one tile."""
    far = spread(_FAR)
    ranks = empty = far, far, far, far, far, far
    for row in range(0, len(y), _ROWS):
        ranks, out = _merge(
            ranks,
            _tagged(load(distances, (row * LANES,)), y[row]),
            _tagged(load(distances, ((row + 1) * LANES,)), y[row + 1]),
            _tagged(load(distances, ((row + 2) * LANES,)), y[row + 2]),
            _tagged(load(distances, ((row + 3) * LANES,)), y[row + 3]),
        )
        if len(nearest) > _RANKS * LANES:
            _put(rest, row, out)
    _put(nearest, 0, ranks)
    for first in range(_RANKS, len(nearest) // LANES, _RANKS):
        ranks = empty
        for row in range(0, len(y), _ROWS):
            a, b = load(rest, (row * LANES,)), load(rest, ((row + 1) * LANES,))
            c, d = load(rest, ((row + 2) * LANES,)), load(rest, ((row + 3) * LANES,))
            ranks, out = _merge(ranks, a, b, c, d)
            _put(rest, row, out)
        _put(nearest, first, ranks)


@kernel(forceinline=True)
def _merge(ranks: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return the least six, in order, of six in order and four more; and the four left out."""
    (a, b), (c, d) = _ordered(a, b), _ordered(c, d)
    (a, c), (b, d) = _ordered(a, c), _ordered(b, d)
    b, c = _ordered(b, c)
    r0, r1, r2, r3, r4, r5 = ranks
    (r2, d), (r3, c), (r4, b), (r5, a) = (
        _ordered(r2, d),
        _ordered(r3, c),
        _ordered(r4, b),
        _ordered(r5, a),
    )
    # These six rise and then fall, so Batcher's bitonic merge sorts them.
    (r0, r4), (r1, r5) = _ordered(r0, r4), _ordered(r1, r5)
    (r2, r4), (r3, r5) = _ordered(r2, r4), _ordered(r3, r5)
    return _ordered(r0, r1) + _ordered(r2, r3) + _ordered(r4, r5), (a, b, c, d)


@kernel(forceinline=True)
def _ordered(a: Any, b: Any) -> Any:
    return where(a < b, a, b), where(b < a, a, b)


@kernel(forceinline=True)
def _put(rows: Floats, first: int, lanes: Any) -> None:
    for step in range(len(lanes)):
        store(rows, ((first + step) * LANES,), lanes[step])


@kernel(forceinline=True)
def _tagged(lanes: Any, code: int) -> Any:
    return tagged(lanes, _CLASS_BITS, code, 0)


@kernel(forceinline=True)
def _vote(nearest: Floats, k: int, weights: Floats, votes: Floats, outcome: Floats) -> None:
    """Count one tile's votes; ``outcome`` gets the winning class, its votes and the runner-up's.

    Equal counts go to the first class, as in scikit-learn.
    """
    call, best, second = spread(0), spread(-1), spread(-1)
    for code in range(len(votes)):
        total = spread(0)
        for rank in range(k):
            key = load(nearest, (rank * LANES,))
            low, high = _ordered(key, _tagged(key, code))
            total += load(weights, (rank * LANES,)) * where(low < high, 0, 1)
        store(votes, (code, 0), total)
        call = where(best < total, code, call)
        loser, best = _ordered(best, total)
        second = _ordered(second, loser)[1]
    _put(outcome, 0, (call, best, second))


@kernel()
def _tie_matters(
    distances: Floats, y: Ints, lane: int, last: float, error: float, k: int, call: int, exact: bool
) -> bool:
    """Whether the choice among samples tied for the last place can change the call.

    If ``exact``, whether it can change any count of votes.
    """
    counts = np.zeros((2, y.max() + 1), np.int64)
    sure, tied = counts[0], counts[1]
    for row in range(len(y)):
        distance = distances[row * LANES + lane]
        if distance < last - error:
            sure[y[row]] += 1
        elif distance <= last + error:
            tied[y[row]] += 1
    places, n_tied = k - sure.sum(), tied.sum()
    if exact:
        return tied.max() < n_tied
    least = sure[call] + max(0, places - (n_tied - tied[call]))
    for rival in range(len(sure)):
        most = sure[rival] + min(places, tied[rival])
        if rival != call and most + (rival < call) > least:
            return True
    return False
