"""Binomial thinning of read counts, repeatable for each sample and gene alone.

Each draw is a hash of the gene, its count and the sample's depth. No generator's state links
one sample or gene to the next, and a saved model does not depend on NumPy's random streams.
"""

import math

import numpy as np

from genehive.compiled import kernel
from genehive.contracts import Floats, Ints

# From this variance on, a normal draw stands in for the binomial one.
_NORMAL_FROM = 25.0


@kernel()
def _mix(state: np.uint64) -> np.uint64:
    """One step of SplitMix64."""
    state += np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@kernel()
def _uniform(state: np.uint64) -> float:
    return (float(state >> np.uint64(12)) + 0.5) / 2.0**52


@kernel()
def _binomial(trials: int, chance: float, state: np.uint64) -> int:
    variance = trials * chance * (1 - chance)
    if variance >= _NORMAL_FROM:
        radius = math.sqrt(-2 * variance * math.log(_uniform(state)))
        draw = trials * chance + radius * math.cos(2 * math.pi * _uniform(_mix(state)))
        return min(max(round(draw), 0), trials)
    # Counting the rarer outcome keeps the walk up the distribution short.
    rarer = min(chance, 1 - chance)
    mass = math.exp(trials * math.log1p(-rarer))
    left, count = _uniform(state) - mass, 0
    while left > 0 and mass > 0 and count < trials:
        mass *= (trials - count) / (count + 1) * rarer / (1 - rarer)
        left -= mass
        count += 1
    return count if rarer == chance else trials - count


@kernel()
def thin_reads(counts: Floats, depths: Floats, common_depth: float, keys: Ints) -> None:
    """In each sample deeper than ``common_depth``, keep each read with the same chance."""
    for row in range(len(counts)):
        chance = common_depth / depths[row]
        if chance >= 1:
            continue
        sample = _mix(np.uint64(round(depths[row])))
        for column in range(len(keys)):
            if counts[row, column] > 0:
                reads = round(counts[row, column])
                state = _mix(_mix(sample + np.uint64(keys[column])) + np.uint64(reads))
                counts[row, column] = _binomial(reads, chance, state)
