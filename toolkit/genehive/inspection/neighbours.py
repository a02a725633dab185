"""Each sample's nearest others, and how far they stand apart from the rest.

Around a sample with no relatives, the logarithms of the distances to its neighbours rise in steps
that are exponentially distributed, the k-th with a mean that falls as 1/k, whatever the number of
genes. A step many times that mean marks the edge of a set of related samples.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from genehive.contracts import Floats, Ints
from genehive.values import technical

_NEIGHBOURS, _FEWEST_NEIGHBOURS = 60, 6
# A set of many samples may be a subtype, and has to stand further apart.
_FEW, _MANY, _LEAST_STEP_OF_MANY = 12, 30, 0.5
_MOST_DEVIATIONS = 3.0
_SAME = 1e-4
"""Distances, which are one less the correlation, count as equal below this."""
_BLOCK_CELLS = 1 << 21
MOST_DAMPED, _STRONGEST_PATTERN = 400, 2.0


class Neighbours(NamedTuple):
    """For some samples: the ``rows`` of their neighbours, nearest first, and the ``distances``.

    The widest step in log distance comes after ``inside`` of them, is ``step`` wide, and is
    ``surprise`` times what chance would give.
    """

    rows: Ints
    distances: Floats
    inside: Ints
    step: Floats
    surprise: Floats


def profiles(logs: Floats) -> Floats:
    """Return rows of length 1 whose products are the samples' correlations, every gene alike."""
    gaps = np.isnan(logs)
    shifts: NDArray[Any] = (logs - technical.gene_means(logs)).astype(np.float32)
    shifts[gaps] = 0
    shifts -= shifts.sum(axis=1, keepdims=True) / (~gaps).sum(axis=1, keepdims=True).clip(1)
    shifts[gaps] = 0
    shifts /= shifts.std(axis=0) + np.float32(1e-12)
    return unit_rows(shifts.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))


def damped(rows: Floats) -> Floats:
    """Weaken what many samples share, such as a subtype, so that what two share stands out."""
    strengths, patterns = np.linalg.eigh(rows @ rows.T)
    strengths = strengths.clip(0, _STRONGEST_PATTERN * max(1, len(rows) / rows.shape[1]))
    weakened = patterns * np.sqrt(strengths)
    return weakened / np.linalg.norm(weakened, axis=1, keepdims=True).clip(1e-12)


def neighbours_of(asked: Ints, rows: Floats, genes: int) -> Neighbours:
    """Compare the ``asked`` ones of these unit rows with all. Few ``genes`` prove little."""
    count = min(_NEIGHBOURS, len(rows) - 1, max(_FEWEST_NEIGHBOURS, len(rows) // 2))
    blocks = np.array_split(asked, min(len(asked), 1 + len(asked) * len(rows) // _BLOCK_CELLS))
    found = [_nearest(block, rows, count) for block in blocks]
    nearest, distances = (np.vstack(part) for part in zip(*found, strict=True))

    logs = np.log(distances)
    sizes = np.arange(1, min(_MANY, max(2, len(rows) // 3), count - 1))
    steps = np.diff(logs)[:, sizes - 1]
    usual = (logs[:, -1:] - logs[:, sizes]) / np.log(count / (sizes + 1))
    # A sample's own few steps may be small by chance.
    usual = np.maximum(usual, np.median(usual, axis=0)).clip(_SAME)
    steps[(sizes >= _FEW) & (steps < _LEAST_STEP_OF_MANY)] = 0
    widest = np.arange(len(asked)), steps.argmax(axis=1)
    surprise = (steps * sizes / usual)[widest].clip(max=genes)
    return Neighbours(nearest, distances, sizes[widest[1]], steps[widest], surprise)


def both_views(rows: Floats) -> tuple[Neighbours, Neighbours]:
    """Return all the samples' neighbours as they best show sets, and as they plainly are."""
    everyone, genes = np.arange(len(rows)), rows.shape[1]
    plain = neighbours_of(everyone, rows, genes)
    if len(rows) > MOST_DAMPED:
        return plain, plain
    near = neighbours_of(everyone, damped(rows), genes)
    # Damping weakens a set of many samples too.
    many = (plain.inside >= _FEW) & (plain.step > _LEAST_STEP_OF_MANY)
    for ours, theirs in zip(near, plain, strict=True):
        ours[many] = theirs[many]
    return near, plain


def unit_rows(values: Floats) -> Floats:
    centred = values - values.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.einsum("sg,sg->s", centred, centred)).clip(1e-12)[:, None]
    return centred


def _nearest(asked: Ints, rows: Floats, count: int) -> tuple[Ints, Floats]:
    alike = rows[asked] @ rows.T
    alike[np.arange(len(asked)), asked] = -np.inf
    best = np.argpartition(alike, -count)[:, -count:]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(alike, best, 1)), 1)
    return best, (1.0 - np.take_along_axis(alike, best, 1)).clip(_SAME)
