"""Cross-validates k nearest neighbours on many gene subsets.

Squared distances are sums over genes, so they are carried from one subset to the next by adding
and subtracting the genes that differ. They are stored in tiles of sixteen tested samples, whose
nearest neighbours are found side by side, by minima and maxima alone. Each distance carries its
training sample's class in its lowest bits.
"""

from typing import NamedTuple

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints
from genehive.folds import Folds
from genehive_plugins.classifiers.checked import UNSURE, CheckedScorer, by_gene

_LANES = 16
_ROWS = 4  # training samples in one pass of `_insert`
_RANKS = 6  # ranks in one pass of `_insert`
_CLASS_BITS = 255
_FAR = 1e300
_MOST_DISTANCES = 2**25
_FINITE = {"nnan", "ninf", "nsz", "contract"}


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
        super().__init__("knn", X, y, folds, n_neighbors=n_neighbors, weights=weights)
        n_samples, n_slots = len(y), len(self.truth)
        spare_rows, spare_slots = -n_samples % _ROWS, -n_slots % _LANES
        trains = np.pad(folds.trains[self.fold_of], ((0, spare_slots), (0, spare_rows)))
        tiles = trains.reshape(-1, _LANES, trains.shape[1]).transpose(0, 2, 1)
        blank = np.where(tiles, 0.0, _FAR).reshape(len(tiles), -1)
        self._state = (
            *by_gene(np.pad(X, ((0, spare_rows), (0, 0)))),
            np.pad(y.astype(np.int64), (0, spare_rows)),
            np.pad(folds.tested.astype(np.int64), (0, spare_slots)),
            blank.copy(),
            blank,
            np.zeros(X.shape[1] + 1, np.int64),
            np.zeros(1),
            n_neighbors,
            weights == "distance",
        )

    def answer(self, genes: Ints, starts: Ints, calls: Ints, probabilities: Floats) -> None:
        _answer(genes, starts, calls, probabilities, *self._state)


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
    genes: Ints,
    starts: Ints,
    calls: Ints,
    probabilities: Floats,
    values: Floats,
    magnitudes: Floats,
    y: Ints,
    tested: Ints,
    distances: Floats,
    blank: Floats,
    held: Ints,
    wear: Floats,
    k: int,
    weighted: bool,
) -> None:
    walk = _Walk(distances, blank, held, wear)
    passes = k // _RANKS + 1
    work = np.empty((len(y) + passes * _RANKS) * _LANES)
    nearest = work[len(y) * _LANES :]
    votes = np.empty((probabilities.shape[1], _LANES))
    exact = len(probabilities) > 0
    for position in range(len(calls)):
        subset = genes[starts[position] : starts[position + 1]]
        error = _walk_to(subset, walk, values, magnitudes, tested, exact and weighted)
        for tile in range(len(distances)):
            _rank(distances[tile], y, work, nearest)
            first = tile * _LANES
            row = calls[position, first : first + _LANES]
            _vote(nearest, k, weighted, error, votes, row)
            for lane in range(len(row)):
                last = nearest[(k - 1) * _LANES + lane]
                if nearest[k * _LANES + lane] - last <= error and (
                    weighted
                    or _tie_matters(distances[tile], y, lane, last, error, k, row[lane], exact)
                ):
                    row[lane] = UNSURE
                if exact:
                    total = votes[:, lane].sum()
                    for code in range(len(votes)):
                        probabilities[first + lane, code] = votes[code, lane] / total


@kernel()
def _walk_to(
    subset: Ints, walk: _Walk, values: Floats, magnitudes: Floats, tested: Ints, afresh: bool
) -> float:
    """Bring the distances to this subset, and return a bound on their error and scikit-learn's."""
    held = walk.held[1 : 1 + walk.held[0]]
    changed = np.empty(len(held) + len(subset) + 1, np.int64)
    signs = np.zeros(len(changed))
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
    for index in range(0, count, 2):
        a, b = values[changed[index]], values[changed[index + 1]]
        _add_genes(walk.distances, tested, a, signs[index], b, signs[index + 1])
    walk.held[0] = len(subset)
    for index in range(len(subset)):
        walk.held[1 + index] = subset[index]
    return 4e-15 * walk.wear[0] + 1e-12 * size + 1e-290


@kernel(fastmath=_FINITE)
def _add_genes(
    distances: Floats, tested: Ints, a: Floats, a_sign: float, b: Floats, b_sign: float
) -> None:
    own = np.empty(2 * _LANES)
    for tile in range(len(distances)):
        for lane in range(_LANES):
            sample = tested[tile * _LANES + lane]
            own[lane], own[_LANES + lane] = a[sample], b[sample]
        for row in range(0, len(a), _ROWS):
            block = distances[tile, row * _LANES :]
            a_rows = a[row], a[row + 1], a[row + 2], a[row + 3]
            b_rows = b[row], b[row + 1], b[row + 2], b[row + 3]
            for lane in range(_LANES):
                a_own, b_own = own[lane], own[_LANES + lane]
                for step in range(_ROWS):
                    da, db = a_rows[step] - a_own, b_rows[step] - b_own
                    at = step * _LANES + lane
                    block[at] = block[at] + a_sign * da * da + b_sign * db * db


@kernel(fastmath=_FINITE)
def _rank(distances: Floats, y: Ints, work: Floats, nearest: Floats) -> None:
    """Fill ``nearest``, ranks by lanes, with the smallest distances of one tile."""
    for index in range(len(nearest)):
        nearest[index] = _FAR
    for row in range(0, len(y), _ROWS):
        block = distances[row * _LANES :]
        codes = y[row], y[row + 1], y[row + 2], y[row + 3]
        for lane in range(_LANES):
            for step in range(_ROWS):
                bits = np.float64(block[step * _LANES + lane]).view(np.int64)
                key = np.int64(bits & ~_CLASS_BITS | codes[step]).view(np.float64)
                work[step * _LANES + lane] = key
        for rank in range(0, len(nearest), _RANKS * _LANES):
            ranks = nearest[rank:]
            for lane in range(_LANES):
                a, b = work[lane], work[_LANES + lane]
                c, d = work[2 * _LANES + lane], work[3 * _LANES + lane]
                for step in range(_RANKS):
                    kept = ranks[step * _LANES + lane]
                    kept, a = min(kept, a), max(kept, a)
                    kept, b = min(kept, b), max(kept, b)
                    kept, c = min(kept, c), max(kept, c)
                    ranks[step * _LANES + lane], d = min(kept, d), max(kept, d)
                work[lane], work[_LANES + lane] = a, b
                work[2 * _LANES + lane], work[3 * _LANES + lane] = c, d


@kernel()
def _vote(
    nearest: Floats, k: int, weighted: bool, error: float, votes: Floats, calls: Ints
) -> None:
    """Count the votes of one tile. Equal counts go to the first class, as in scikit-learn."""
    flat = votes.reshape(-1)
    for index in range(len(flat)):
        flat[index] = 0.0
    keys = nearest.view(np.int64)
    for index in range(k * _LANES):
        weight = 1 / np.sqrt(nearest[index]) if weighted else 1.0
        votes[keys[index] & _CLASS_BITS, index % _LANES] += weight
    for lane in range(len(calls)):
        best, second, call = -1.0, -1.0, 0
        for code in range(len(votes)):
            second = max(second, min(best, votes[code, lane]))
            call = code if votes[code, lane] > best else call
            best = max(best, votes[code, lane])
        # A weight's relative error is largest for the nearest neighbour.
        if weighted and not (best - second) * nearest[lane] > 2 * best * error:
            call = UNSURE
        calls[lane] = call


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
        distance = distances[row * _LANES + lane]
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
