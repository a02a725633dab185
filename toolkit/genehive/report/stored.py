"""Keeps a page's charts beside it, so that a result opened later can still make its figures."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from genehive.errors import InputError
from genehive.report.charts import Axis, Band, Boxes, Chart, Dots, Line, Plot, Rule, Texts

_FILE = Path("figures", "charts.json")
_PARTS = {each.__name__: each for each in (Chart, Plot, Axis, Line, Rule, Dots, Band, Boxes, Texts)}


def save_charts(charts: Mapping[str, Chart], folder: Path) -> None:
    text = json.dumps(charts, default=_plain, separators=(",", ":"))
    (folder / _FILE).write_text(text, encoding="utf-8")


def has_charts(folder: Path) -> bool:
    return (folder / _FILE).is_file()


def load_charts(folder: Path) -> dict[str, Chart]:
    try:
        return dict(json.loads((folder / _FILE).read_bytes(), object_hook=_restored))
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{folder} has no readable {_FILE}, which genehive 0.2.0 did not write. "
            "Use its SVG files, or run it again."
        ) from error


def _plain(part: Any) -> Any:
    if type(part) in _PARTS.values():
        return {"part": type(part).__name__, **vars(part)}
    return np.asarray(part).tolist()


def _restored(fields: dict[str, Any]) -> Any:
    return _PARTS[fields.pop("part")](**fields) if "part" in fields else fields
