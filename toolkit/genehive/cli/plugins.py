"""``genehive plugins``."""

from collections.abc import Iterator
from typing import Any

import click

from genehive.components import KINDS
from genehive.errors import InputError, printable, unknown_name
from genehive.pipeline.composing import compose
from genehive.registry import registry


@click.command("plugins")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the methods and components, or show the options of NAME."""
    found = registry()
    for plugin, why in found.broken.items():
        click.echo(printable(f"The plugin {plugin} failed to load: {why}"), err=True)
    components = [component for kind in KINDS for component in found.components(kind)]
    if name is None or name in KINDS:
        lines = [line for kind in KINDS if name in (None, kind) for line in _listing(kind)]
    elif named := [component for component in components if component.name == name]:
        lines = [line for component in named for line in _details(component)]
    else:
        raise unknown_name("component", name, [component.name for component in components])
    click.echo("\n".join(map(printable, lines)).rstrip())
    if clashes := found.clashes():
        raise InputError(" ".join(clashes))


def _listing(kind: str) -> Iterator[str]:
    yield kind
    for component in registry().components(kind):
        yield f"  {component.name:<18} {component.summary}"
    yield ""


def _details(component: Any) -> Iterator[str]:
    yield f"{component.kind} {component.name}: {component.summary}"
    if component.citation:
        yield f"  {component.citation}"
    if component.kind == "method":
        for stage in compose(component.name).stages():
            yield f"  {stage.spec.kind:<11}{stage.name}"
            for option, value in stage.options.items():
                yield f"    {stage.key}.{option} = {value}"
    else:
        for option in component.all_options:
            tuned = f"; tuned over {option.tune}" if option.tune else ""
            yield f"  {option.name} = {option.default}"
            yield f"      {option.help}. Takes {option.rule}{tuned}."
    yield ""
