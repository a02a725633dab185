"""The error that users see, and the wording that all messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the cause, then the fix."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, leaving out all but the first few."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def joined(texts: Sequence[str], word: str = "and") -> str:
    """Return "a, b and c"."""
    return f" {word} ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))


def counted(count: int, noun: str) -> str:
    """Return "1 gene", "1,200 genes" or "2 classes"."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith(('s', 'ch')) else 's'}"


def printable(text: object) -> str:
    """Spell out control characters, line breaks included, so that no name steers a terminal."""
    return "".join(
        letter if letter.isprintable() else letter.encode("unicode_escape").decode()
        for letter in str(text)
    )


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """Build the error for a misspelt name, with its near matches or else the choices."""
    by_folded = {choice.casefold(): choice for choice in known}
    near = [by_folded[match] for match in get_close_matches(name.casefold(), by_folded)]
    if near:
        remedy = f"Did you mean {' or '.join(near)}?"
    elif by_folded:
        remedy = f"Choose from {listing(by_folded.values(), most=20)}."
    else:
        remedy = "There are none to choose from."
    return InputError(f"Unknown {what} {name!r}. {remedy}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that only an optional extra installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"This needs {module}, which is not installed. "
            f'In a clone of genehive, run: pip install ".[{extra}]"'
        ) from error
