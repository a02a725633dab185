"""Loads what a method needs besides the samples, once for all its fits."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from genehive.components import load_target
from genehive.errors import InputError
from genehive.method import Method
from genehive.registry import registry


def load_resources(
    method: Method, genes: Sequence[str], knowledge: str | os.PathLike[str] | None
) -> Mapping[str, Any]:
    """Return the ``resources`` of the method's training data."""
    search = method.search
    if search.spec.resources:
        folder = None if knowledge is None else Path(knowledge)
        return load_target(search.spec.resources)(folder, genes, **search.options)
    if knowledge is not None:
        users = {each.name for each in registry().components("search") if each.resources}
        methods = [each.name for each in registry().components("method") if each.search in users]
        raise InputError(
            f"The search {search.name} uses no knowledge. "
            f"Drop --knowledge, or use --method {' or '.join(methods)}."
        )
    return {}
