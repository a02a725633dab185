"""The built-in components. They enter through the same hook as anyone's.

Each package lists its records in its ``__init__``, which imports nothing heavy.
"""

from genehive.components import Component
from genehive.hooks import hookimpl
from genehive_plugins import (
    classifiers,
    comparators,
    fitness,
    hive,
    methods,
    multiview,
    prefilters,
    preprocess,
    readers,
    searches,
    survival,
)


@hookimpl
def genehive_components() -> list[Component]:
    stages = (readers, preprocess, prefilters, searches, fitness, classifiers)
    packages = (hive, methods, comparators, *stages, survival, multiview)
    return [component for package in packages for component in package.COMPONENTS]
