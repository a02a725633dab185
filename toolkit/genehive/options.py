"""An option is declared once; checks, ``--set``, listings and tuning spaces derive from it."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

from genehive.errors import InputError, unknown_name

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NOUNS = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    tuple: "names separated by commas",
    dict: "a mapping",
    object: "anything",
}


@dataclass(frozen=True)
class Option:
    """One setting of a component.

    Parameters
    ----------
    type
        ``int``, ``float``, ``bool``, ``str``, ``tuple`` (of names) or ``dict``.
    low, high, above
        Bounds on a number: the first two inclusive, the last exclusive.
    choices
        For text and names, the allowed ones. For other types, words allowed besides.
    optional
        Whether None is allowed. It always is when it is the default.
    tune
        What tuning tries: ``(low, high)`` for a number, otherwise the values.
    log
        Whether tuning samples the range on a log scale.
    """

    name: str
    type: type
    default: Any
    help: str
    _: KW_ONLY
    low: float | None = None
    high: float | None = None
    above: float | None = None
    choices: tuple[str, ...] = ()
    optional: bool = False
    tune: tuple[Any, ...] | None = None
    log: bool = False

    @property
    def rule(self) -> str:
        """The allowed values, in words."""
        if self.choices and self.type is str:
            return f"one of {', '.join(self.choices)}"
        if self.choices and self.type is tuple:
            return f"some of {', '.join(self.choices)}"
        bounds = {"above": self.above, "at least": self.low, "at most": self.high}
        limits = " and ".join(f"{word} {at:g}" for word, at in bounds.items() if at is not None)
        return " or ".join([_NOUNS[self.type] + (f", {limits}" if limits else ""), *self.choices])

    def check(self, value: Any, label: str | None = None) -> Any:
        """Return the value in this option's type. Text is parsed, as typed on a command line."""
        word = value.strip().casefold() if isinstance(value, str) else None
        if word in self.choices and self.type is not tuple:
            return word
        if (value is None or word == "none") and (self.optional or self.default is None):
            return None
        try:
            converted = self._convert(value)
            if self._allows(converted):
                return converted
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        raise InputError(f"{label or self.name} must be {self.rule}; got {value!r}.")

    def _convert(self, value: Any) -> Any:
        if self.type is bool:
            return _TRUTH[str(value).strip().casefold()]
        if self.type is tuple:
            return split_names(value)
        if self.type in (int, float):
            if isinstance(value, bool) or not isinstance(value, str | Real):
                raise TypeError
            number = float(value)
            if not math.isfinite(number) or self.type(number) != number:
                raise ValueError
            return self.type(number)
        if not isinstance(value, self.type):
            raise TypeError
        return value

    def _allows(self, value: Any) -> bool:
        if self.type is str:
            return not self.choices
        if self.type is tuple:
            return not self.choices or (bool(value) and set(value) <= set(self.choices))
        return not (
            (self.low is not None and value < self.low)
            or (self.above is not None and value <= self.above)
            or (self.high is not None and value > self.high)
        )


def resolve_options(
    declared: Iterable[Option], given: Mapping[str, Any], owner: str
) -> dict[str, Any]:
    """Check the given values and fill in the defaults. ``owner`` is named in errors."""
    options = {option.name: option for option in declared}
    values = {name: option.default for name, option in options.items()}
    for name, value in given.items():
        if name not in options:
            raise unknown_name(f"{owner} option", name, options)
        values[name] = options[name].check(value, f"The {owner} option {name}")
    return values


def split_names(names: str | os.PathLike[str] | Iterable[Any] | None) -> tuple[str, ...]:
    """Take names as ``"a, b"`` or as a sequence."""
    names = os.fspath(names) if isinstance(names, os.PathLike) else names
    parts = names.split(",") if isinstance(names, str) else () if names is None else names
    return tuple(text for part in parts if (text := str(part).strip()))
