"""AMOSA's options and record. ``annealing.AMOSA`` is the algorithm, for any pymoo problem."""

from __future__ import annotations

from typing import TYPE_CHECKING

from genehive.errors import InputError
from genehive.options import Option

if TYPE_CHECKING:
    from genehive.method import Method

CITATION = "Bandyopadhyay et al. 2008, IEEE Transactions on Evolutionary Computation 12(3):269"

OPTIONS = (
    Option("hard_limit", int, 50, "Size to which the archive is clustered (HL)", low=1),
    Option("soft_limit", int, 100, "Size above which it is, and number of starts (SL)", low=1),
    Option(
        "max_temperature", float, 100.0, "First temperature", above=0, tune=(0.01, 100), log=True
    ),
    Option("min_temperature", float, 1e-4, "Temperature at which to stop", above=0),
    Option("cooling", float, 0.9, "Temperature kept per level (alpha)", above=0, high=0.999),
    Option("moves", int, 100, "Moves at each temperature", low=1),
    Option("climbing_steps", int, 1, "Hill-climbing steps that refine each start", low=0),
    Option(
        "acceptance",
        str,
        "divide",
        "Divide the amount of domination by the temperature, or multiply as most ports do",
        choices=("divide", "multiply"),
    ),
)


def check_schedule(method: Method) -> None:
    """Refuse limits or temperatures that are the wrong way round."""
    options = method.search.options
    for low, high in (("hard_limit", "soft_limit"), ("min_temperature", "max_temperature")):
        if options[low] > options[high]:
            raise InputError(
                f"search.{low} ({options[low]:g}) is above search.{high} ({options[high]:g}). "
                "Lower the first, or raise the second."
            )
