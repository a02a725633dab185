"""Finds the options that have no effect on these data, so that no trial is spent on them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from genehive.errors import InputError
from genehive.pipeline.composing import compose
from genehive.runs.preparing import Prepared
from genehive.runs.session import Session
from genehive.validation.plan import OuterFold
from genehive.workflows.tuning.space import Dimension, Place, Space

_COMPARED = ("panel", "scores", "calls", "search_score", "trace", "error")


def idle_options(
    space: Space, prepared: Prepared, fold: OuterFold, session: Session
) -> list[Place]:
    """Return those whose extremes give the very same fit, wherever the other options stand."""
    own = {
        place: each
        for place, each in space.options.items()
        if place in space.by_pattern and space.in_base(place)
    }

    def changes_a_fit(place: Place, others: dict[str, Any]) -> bool:
        with suppress(InputError):
            settings = [others | {".".join(place): value} for value in _extremes(own[place])]
            pairings = [prepared.pair(compose(space.base, options=each)) for each in settings]
            records = session.records([each.fits([fold])[0].job for each in pairings])
            return len({repr([each.get(key) for key in _COMPARED]) for each in records}) > 1
        return True

    def backgrounds() -> Iterator[dict[str, Any]]:
        yield {}
        for end in (0, -1):
            yield {".".join(place): _extremes(each)[end] for place, each in own.items()}

    return [place for place in own if not any(changes_a_fit(place, each) for each in backgrounds())]


def _extremes(dimension: Dimension) -> tuple[Any, ...]:
    return dimension.values or (dimension.low, dimension.high)
