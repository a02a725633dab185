"""Reads follow-up times, and events as people write them."""

import re
import shlex
from collections.abc import Sequence
from itertools import compress

import numpy as np

from genehive.arrays import Floats
from genehive.errors import InputError, counted, listing
from genehive.reading import roles
from genehive.reading.conditions import Condition
from genehive.reading.names import folded, heading

# Entries are matched whole, against `heading(entry)`.
_EVENT = (
    "(dead|death|deceased|died|expired)((of|from|with)(disease|cancer|tumou?r))?|dod|event|failed"
    "|(relapse|recurre|progress|metasta)(d|ed|nce|ion|sis|ses|tic)?(progressed)?"
)
_HAPPENED = re.compile(_EVENT)
_CENSORED = re.compile(
    rf"alive|living|censor(ed)?|ned|remission|lost(tofollowup)?|(no|non|not|without)({_EVENT})"
    rf"|(disease|{_EVENT})free"
)
_ANSWERS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "false", "f", "no", "n"), 0.0),
}
_CODED = re.compile(r"([01]) ?[:=] ?(\D.*)")
_ASKS_THE_OPPOSITE = re.compile(r"cens|alive|living|survived|survivor|free$")


def read_times(name: str, cells: Sequence[str], samples: Sequence[str]) -> Floats:
    """Return each sample's time to the event or to the end of follow-up, or NaN."""
    times, words = roles.numbers(cells)
    if words:
        raise InputError(
            f"The times in {name} must be numbers, and not {listing(words, 3)}. Give the days, "
            "months or years from the start of follow-up, or leave the cell empty."
        )
    if negative := list(compress(samples, times < 0)):
        raise InputError(
            f"{name} is negative for {counted(len(negative), 'sample')} ({listing(negative, 3)}). "
            f"Correct the times, or leave those out with --where {shlex.quote(name + '>=0')}."
        )
    return times


def read_events(name: str, cells: Sequence[str], meant: Condition | None = None) -> Floats:
    """Return 1 for an event, 0 for a censored sample, or NaN. ``meant`` says which are events."""
    if meant is not None:
        gaps = roles.no_entry(cells) | (roles.UNKNOWN - {"-"})
        return np.where([folded(cell) in gaps for cell in cells], np.nan, meant.holds(cells))
    if (meanings := event_coding(name, cells)) is None:
        entries = sorted({cell for cell in cells if folded(cell) not in roles.UNKNOWN})
        example = ",".join(entry for entry in entries if _HAPPENED.match(heading(entry)))
        if not example:  # Under such a heading, a guess would as likely be the reverse.
            example = "ENTRY" if _ASKS_THE_OPPOSITE.search(heading(name)) else entries[-1]
        raise InputError(
            f"It is not clear which entries of {name} ({listing(entries)}) mean that the event "
            f"happened. Name them, as in --event-column {shlex.quote(f'{name}={example}')}; "
            "the others are then censored."
        )
    return np.array([meanings.get(cell, np.nan) for cell in cells])


def event_coding(name: str, cells: Sequence[str]) -> dict[str, float] | None:
    """Return what each entry means, if that is beyond doubt."""
    meanings = {}
    for cell in set(cells):
        if (entry := folded(cell)) in roles.UNKNOWN:
            continue
        coded = _CODED.fullmatch(entry)
        code, word = (coded[1], heading(coded[2])) if coded else (entry, heading(entry))
        if _HAPPENED.fullmatch(word) or _CENSORED.fullmatch(word):
            meanings[cell] = float(_HAPPENED.fullmatch(word) is not None)
        elif code in _ANSWERS and not _ASKS_THE_OPPOSITE.search(heading(name)):
            meanings[cell] = _ANSWERS[code]
        else:
            return None
    return meanings
