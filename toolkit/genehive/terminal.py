"""Keeps users' names from steering a terminal."""


def printable(text: object) -> str:
    """Spell out control characters, line breaks included."""
    return "".join(
        letter if letter.isprintable() else letter.encode("unicode_escape").decode()
        for letter in str(text)
    )
