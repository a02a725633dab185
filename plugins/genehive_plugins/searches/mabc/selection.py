"""How onlookers pick the food sources that they visit."""

from collections.abc import Sequence

import numpy as np

from genehive.contracts import Floats, Ints


def tournament(scores: Sequence[float], size: int, rng: np.random.Generator) -> int:
    """The fittest of ``size`` sources, drawn with replacement."""
    return max(rng.integers(len(scores), size=size).tolist(), key=lambda entrant: scores[entrant])


def roulette(qualities: Floats, rng: np.random.Generator) -> int:
    """One source, in proportion to its quality."""
    return int(_under_pointers(qualities, rng.random(1))[0])


def universal(qualities: Floats, rng: np.random.Generator) -> Ints:
    """A source for every onlooker, from one spin of a wheel with evenly spaced pointers."""
    return _under_pointers(qualities, (rng.random() + np.arange(len(qualities))) / len(qualities))


def _under_pointers(qualities: Floats, pointers: Floats) -> Ints:
    wheel = np.cumsum(qualities if qualities.any() else np.ones(len(qualities)))
    return np.searchsorted(wheel[:-1], pointers * wheel[-1], side="right")
