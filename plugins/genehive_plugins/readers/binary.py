"""What the readers of binary formats share."""

from collections.abc import Iterator
from contextlib import contextmanager

from genehive.errors import InputError
from genehive.reading import names


@contextmanager
def decoding(format_name: str) -> Iterator[None]:
    """Report as bad input whatever a library raises on a damaged file, which can be anything."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"This is not a sound {format_name} file ({names.tidy(str(error))[:100]}). "
            "Download or save it again."
        ) from error
