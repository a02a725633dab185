"""Tells apart the states of code that is being written, whose version number stays the same."""

import platform
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import cloudpickle

from genehive.components import CodeSpec
from genehive.method import Method
from genehive.pipeline.stages import OwnEstimatorSpec
from genehive.registry import registry

_LIBRARIES = ("genehive", "numpy", "scipy", "scikit-learn", "numba", "pymoo", "deap")
_INSTALLED = sysconfig.get_path("purelib")
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE)
_first_seen: dict[str, str] = {}


@cache
def versions() -> dict[str, str]:
    """The versions that a result depends on."""
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


class CodeState:
    """The source behind methods, read once for each command."""

    def __init__(self) -> None:
        self._digests: dict[str, tuple[str, str]] = {}

    def of(self, method: Method) -> list[object]:
        automatic = [spec for spec in registry().components("preprocess") if spec.called_for]
        specs = [*(stage.spec for stage in method.stages()), *automatic]
        # Code from a script or a notebook is pickled by value, and any other by name.
        pickled = [
            sha256(cloudpickle.dumps(spec.target)).hexdigest()
            for spec in specs
            if callable(spec.target)
        ]
        packages = sorted({"genehive", *map(_package, specs)})
        return [versions(), pickled, [self._digest(name) for name in packages]]

    def _digest(self, package: str) -> tuple[str, str]:
        """After an edit, a live session may run the old code or the new: it matches neither."""
        if package not in self._digests:
            now = sha256(b"".join(_sources(package, set()))).hexdigest()
            self._digests[package] = _first_seen.setdefault(package, now), now
        return self._digests[package]


def _package(spec: CodeSpec) -> str:
    code = type(spec.load()()) if isinstance(spec, OwnEstimatorSpec) else spec.target
    module = code if isinstance(code, str) else getattr(code, "__module__", "__main__")
    return re.split("[.:]", module)[0]


def _sources(package: str, seen: set[str]) -> Iterator[bytes]:
    """Yield all of a package's source, and that of the user's own modules which it imports."""
    seen.add(package)
    for path in _files(package):
        yield (source := path.read_bytes())
        for name in sorted({found.decode() for found in _IMPORT.findall(source)}):
            if name not in seen:
                seen.add(name)
                if not _is_library(name):
                    yield from _sources(name, seen)


def _locations(package: str) -> list[Path]:
    try:
        module = None if package == "__main__" else find_spec(package)
    except ValueError:  # made at run time
        return []
    if module and module.submodule_search_locations:
        return list(map(Path, module.submodule_search_locations))
    return [Path(module.origin)] if module and module.has_location and module.origin else []


def _files(package: str) -> list[Path]:
    places = _locations(package)
    return [
        file
        for place in places
        for file in ([place] if place.is_file() else sorted(place.rglob("*.py")))
    ]


def _is_library(name: str) -> bool:
    return name in sys.stdlib_module_names or all(
        place.is_relative_to(_INSTALLED) for place in _locations(name)
    )
