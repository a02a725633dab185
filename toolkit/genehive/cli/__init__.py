"""The ``genehive`` command. Subcommands keep their heavy imports inside their functions."""

import atexit
import gc
import io
import signal
import sys
from importlib import import_module

import click

from genehive import __version__
from genehive.components import KINDS, CodeSpec, Target, load_target
from genehive.errors import InputError, printable
from genehive.registry import registry

COMMANDS = (
    "select",
    "predict",
    "adapt",
    "inspect",
    "tune",
    "compare",
    "study",
    "plugins",
    "ui",
    "log",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*COMMANDS, *_plugin_commands()]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            return import_module(f"{__name__}.{cmd_name}").command
        target = _plugin_commands().get(cmd_name)
        return load_target(target) if target else None


def _plugin_commands() -> dict[str, Target]:
    specs = (
        spec for kind in KINDS for spec in registry().components(kind) if isinstance(spec, CodeSpec)
    )
    return {name: target for spec in specs for name, target in spec.commands.items()}


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="genehive")
def app() -> None:
    """Find a small gene panel that classifies patients, and learn how well it will really do.

    Try: genehive select example:srbct
    """


def main(arguments: list[str] | None = None) -> None:
    """Run the command. Exit status: 0, 2 for the user's input, 1 otherwise."""
    if arguments is None:
        # The libraries' objects live to the end, so the collector need not keep visiting them.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        # A file or a pipe gets UTF-8, like every table. A console shows what it can.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    # A scheduler's SIGTERM gets the same clean-up as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(app.main(arguments, "genehive", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.UsageError as error:
        _fail(f"Error: {error.format_message()}", 2)
    except InputError as error:
        _fail(f"Error: {error}", 2)
    except (click.ClickException, OSError, MemoryError) as error:
        _fail(f"Error: {str(error) or 'Out of memory.'}", 1)
    except click.Abort:
        _fail("Interrupted.", 1)


def _fail(message: str, status: int) -> None:
    click.echo(printable(message), err=True)
    sys.exit(status)
