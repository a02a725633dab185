"""The colony's shared memory: a pheromone trail for each bit (equations 4 to 8)."""

from types import SimpleNamespace

import numpy as np
from scipy.special import expit

from genehive.contracts import Subset

_FINAL_INERTIA = 0.4


class Pheromone:
    """Trails start at the ceiling ``tmax``, which rises with every new best."""

    def __init__(self, n_bits: int, settings: SimpleNamespace, rng: np.random.Generator) -> None:
        self.tmax = settings.tmax
        self.inertia = settings.inertia
        self.trail = np.full(n_bits, self.tmax, float)
        self._settings, self._rng = settings, rng

    def deposit(self, own: tuple[Subset, float], *bests: tuple[Subset, float]) -> None:
        """Lay one bee's trail, from positions and their qualities: its own, its best, the best."""
        own_weight = self._settings.own_weight
        weights = (own_weight, (1 - own_weight) / 2, (1 - own_weight) / 2)
        self.trail *= self.inertia
        trail = self.trail.data  # quicker than NumPy, for a few bits
        for weight, (position, quality) in zip(weights, (own, *bests), strict=True):
            for bit, chance in zip(position, self._rng.random(len(position)).tolist(), strict=True):
                trail[bit] += weight * quality * chance
        self._clip()

    def raise_ceiling(self, best_quality: float) -> None:
        # Held far below overflow, however many new bests a long run finds.
        self.tmax = min(self.tmax * (1 + self._settings.retention * best_quality), 1e100)

    def end_cycle(self, cycle: int) -> None:
        """Evaporate, and update the inertia."""
        self.trail *= self._settings.retention
        self._clip()
        if self._settings.inertia_rule == "random":
            self.inertia = (1 + self._rng.random()) / 2
        else:
            left = max(1 - cycle / self._settings.iterations, 0)
            self.inertia = (self.inertia - _FINAL_INERTIA) * left + _FINAL_INERTIA

    def strong(self, position: Subset) -> Subset:
        """The bits of its position that a bee passes on to the next."""
        by_ceiling = self._settings.communication_level == "tmax"
        half = (self.tmax if by_ceiling else self.trail.max()) / 2
        return tuple(bit for bit in position if self.trail[bit] > half)

    def scout(self, most: int) -> Subset:
        """Draw a new position, with one to ``most`` bits on."""
        if self._settings.scouting == "proportional":
            chances = min(self._settings.start_genes, most) * self._shares()
        else:
            chances = expit(self.trail if self._settings.scouting == "sigmoid" else -self.trail)
        bits = np.flatnonzero(self._rng.random(len(chances)) < chances)
        return tuple(sorted(self._rng.permutation(bits)[:most].tolist())) or (self.draw_bit(),)

    def draw_bit(self) -> int:
        """Draw one bit, in proportion to the trails."""
        return int(self._rng.choice(len(self.trail), p=self._shares()))

    def _shares(self) -> np.ndarray:
        trail = self.trail + np.finfo(float).tiny
        return trail / trail.sum()

    def _clip(self) -> None:
        np.minimum(self.trail, self.tmax, out=self.trail)
        np.maximum(self.trail, self._settings.tmin, out=self.trail)
