"""Conditions on a sample sheet's columns, such as ``stage=I,II`` and ``age>=60``."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from genehive.arrays import Bools
from genehive.errors import InputError, listing
from genehive.reading import names, roles
from genehive.reading.names import folded

EVERY = "*"
_FORM = re.compile(r"(.+?)(!=|==|>=|<=|=|>|<)(.*)", re.DOTALL)
_BOUND = re.compile(r"([<>]=?) ?(-?[\d.]+)")
# Stage IIIA is also stage III, and T1c is T1.
_SUBSTAGE = re.compile(r"(?i)(.*\b(?:[iv]+|[pc]?[tnm]\d))[a-d]\d?")
_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


@dataclass(frozen=True)
class Condition:
    """``wanted`` is a list of entries, one text with commas between them, or a bound."""

    column: str
    sign: str
    wanted: Any

    def __str__(self) -> str:
        return f"{self.column}{self.sign}{','.join(roles.parts_of(self.wanted))}"

    def holds(self, cells: Sequence[str], what: str = "", *, absent_ok: bool = False) -> Bools:
        """Mark the cells that meet it. An empty cell differs from every entry, and has no order."""
        if self.sign in _ORDERS:
            return self._within_bound(cells)
        gaps, asked = roles.no_entry(cells), roles.parts_of(self.wanted)
        if asked == [EVERY]:
            matches = np.ones(len(cells), bool)
        else:
            entries = roles.unified(cells, [])
            stages = {entry: _stage_of(entry) for entry in set(entries) if entry is not None}
            known = sorted({*stages, *stages.values()})
            named = [part for part in asked if folded(part) not in gaps]
            wanted: set[str | None] = {
                *roles.chosen(what or self.column, named, known, absent_ok=absent_ok)
            }
            if not named or any(folded(part) in gaps for part in asked if part.strip()):
                wanted.add(None)
            wanted |= {entry for entry, stage in stages.items() if stage in wanted}
            matches = np.array([entry in wanted for entry in entries], bool)
        return ~matches if self.sign == "!=" else matches

    def _within_bound(self, cells: Sequence[str]) -> Bools:
        (bound,), _ = roles.numbers([names.as_text(self.wanted)])
        values, words = roles.numbers(cells)
        if np.isnan(bound) or words:
            raise InputError(
                f"{self} compares numbers, and not {listing(words or [repr(self.wanted)], 3)}. "
                f"List the entries instead, as in {self.column}=A,B."
            )
        return np.asarray(_ORDERS[self.sign](values, bound))


def _stage_of(entry: str) -> str:
    return found[1] if (found := _SUBSTAGE.fullmatch(entry)) else entry


def condition(text: str) -> Condition | None:
    """Parse a condition, if the text is one."""
    if not (form := _FORM.fullmatch(text)):
        return None
    return Condition(names.tidy(form[1]), form[2].replace("==", "="), form[3].strip())


def _of_pair(name: str, wanted: Any) -> Condition:
    """Entries to keep, or a bound such as ``">=60"``."""
    bound = _BOUND.fullmatch(wanted) if isinstance(wanted, str) else None
    if bound:
        return Condition(name, bound[1], bound[2])
    return Condition(name, "=", "" if wanted is None else wanted)


def conditions(given: Any, option: str, example: str) -> list[Condition]:
    """Take a mapping of names to entries, a condition as text, or a list of either."""
    if given is None:
        return []
    if isinstance(given, Mapping):
        return [_of_pair(names.as_text(name), wanted) for name, wanted in given.items()]
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [found for each in given for found in conditions(each, option, example)]
    if not isinstance(given, str) or not (found := condition(given)):
        raise InputError(f"{option} cannot use {given!r}. Write it in quotes, as in {example}.")
    return [found]
