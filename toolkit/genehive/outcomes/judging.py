"""The figures that any outcome gives of held-out answers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genehive.arrays import Ints, Truth
from genehive.outcomes.base import WITHHELD, Outcome, Tested, calls_of, rows_of


def held_out_figures(
    outcome: Outcome, y: Truth, groups: Ints | None, tested: Sequence[Tested]
) -> dict[str, Any]:
    """Return ``held_out`` of ``result.json``."""
    return {
        outcome.measure: outcome.score(y, tested),
        "interval": outcome.interval(y, groups, tested),
        "samples": len(np.unique(rows_of(tested))),
        "chance": outcome.chance(y, tested),
        "withheld": float(np.mean(calls_of(tested) == WITHHELD)),
        **outcome.figures(y, groups, tested),
    }
