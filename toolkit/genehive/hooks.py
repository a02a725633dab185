"""The one hook. Plugins use it to be found; the pipeline itself is ordinary calls."""

from collections.abc import Iterable

import pluggy

from genehive.components import Component

hookspec = pluggy.HookspecMarker("genehive")
hookimpl = pluggy.HookimplMarker("genehive")


@hookspec
def genehive_components() -> Iterable[Component]:
    """Return the plugin's components. Called once in a process, when a name is first needed."""
    raise NotImplementedError
