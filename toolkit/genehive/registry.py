"""Finds components by kind and name, among the built-in and the installed plugins."""

from collections import defaultdict
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from genehive import hooks
from genehive.components import KINDS, Component
from genehive.errors import InputError, unknown_name


class Registry:
    """Components by kind and name. ``broken`` says why any plugin could not be loaded."""

    def __init__(self) -> None:
        self.broken: dict[str, str] = {}
        self._offers: dict[tuple[str, str], list[tuple[str, Component]]] = defaultdict(list)

    def add_plugin(self, plugin: object, name: str) -> None:
        """Take the components of a module or object that implements the hook."""
        # A manager for each plugin, so that a fault is laid at the right door and spares the rest.
        manager = pluggy.PluginManager("genehive")
        manager.add_hookspecs(hooks)
        manager.register(plugin, name)
        manager.check_pending()
        components = [each for offer in manager.hook.genehive_components() for each in offer]
        if not components:
            raise ValueError("it offers nothing; mark genehive_components with @genehive.hookimpl")
        for component in components:
            if not isinstance(component, Component) or component.kind not in KINDS:
                raise TypeError(f"{component!r} is not a record from genehive.components")
        for component in components:
            self._offers[component.kind, component.name].append((name, component))

    def add_installed(self) -> None:
        """Load every plugin in the ``genehive`` entry point group."""
        for entry in entry_points(group="genehive"):
            name = f"{entry.name} ({entry.value})"
            try:
                self.add_plugin(entry.load(), name)
            except (Exception, SystemExit) as error:
                self.broken[name] = f"{type(error).__name__}: {error}"

    def get(self, kind: str, name: str) -> Any:
        """Return the record of this kind and name."""
        offers = self._offers.get((kind, name))
        if not offers:
            message = unknown_name(kind, name, [each.name for each in self.components(kind)])
            faults = "".join(
                f" The plugin {plugin} failed to load: {why}."
                for plugin, why in self.broken.items()
            )
            raise InputError(f"{message}{faults}")
        if len(offers) > 1:
            raise InputError(self._clash(kind, name))
        return offers[0][1]

    def components(self, kind: str) -> list[Any]:
        """Return the records of one kind, in the order of their registration."""
        return [offers[0][1] for (each, _), offers in self._offers.items() if each == kind]

    def clashes(self) -> list[str]:
        """Describe every name that is offered twice within a kind."""
        return [self._clash(*key) for key, offers in self._offers.items() if len(offers) > 1]

    def _clash(self, kind: str, name: str) -> str:
        plugins = " and ".join(plugin for plugin, _ in self._offers[kind, name])
        return f"The {kind} {name!r} is offered by both {plugins}. Rename or uninstall one."


@cache
def registry() -> Registry:
    """Return this process's registry."""
    found = Registry()
    found.add_installed()
    return found
