"""``genehive ui``."""

from contextlib import suppress

import click

from genehive.runs.tracking.location import resolve_uri, without_password


@click.command("ui")
@click.option("--tracking-uri", metavar="URI", help="MLflow store.  [default: the embedded one]")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Port on 127.0.0.1.  [default: a free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(tracking_uri: str | None, port: int, no_browser: bool) -> None:
    """Open MLflow's dashboard on the tracked runs. Only this machine can reach it."""
    import webbrowser

    from genehive.runs.tracking.dashboard import dashboard

    def show(address: str, more: str = "") -> None:
        click.echo(f"The dashboard is at {address}{more}")
        if not no_browser:
            webbrowser.open(address)

    uri = resolve_uri(tracking_uri)
    if uri.startswith("http"):
        show(without_password(uri))
        return
    with suppress(KeyboardInterrupt), dashboard(uri, port) as (address, server):
        show(address, "  (Ctrl-C stops it)")
        server.wait()
