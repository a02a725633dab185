"""Where runs are tracked, and the environment in which MLflow runs."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from genehive.errors import InputError
from genehive.runs.folder import home

SQLITE = "sqlite:///"
_REMOTE_SCHEMES = ("http", "https", "postgresql", "mysql", "mssql")
_PASSWORD = re.compile(r"(://[^:/@\s]*:)\S*@|(password=)[^&\s]*")

_MLFLOW_DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_MODEL_CATALOG_URI": "",
    # Left to itself, MLflow retries a busy server for four minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "4",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "10",
    "PGCONNECT_TIMEOUT": "10",
}


def resolve_uri(given: str | None) -> str:
    """Return the store to use: the given one, MLFLOW_TRACKING_URI, or the embedded one."""
    uri = (given or os.environ.get("MLFLOW_TRACKING_URI") or "").strip()
    if not uri:
        return embedded_uri()
    if (file := database_file(uri)) and file.name not in ("", ":memory:"):
        return database_uri(file.expanduser().absolute())
    if uri.partition("://")[0] == "databricks" or _is_remote(uri):
        return uri
    raise InputError(
        f"{without_password(uri)!r} is not a tracking URI. Give a server such as "
        "http://localhost:5000, or a database such as sqlite:///runs.db."
    )


def embedded_uri() -> str:
    """Return the store that genehive keeps for itself."""
    return database_uri(home() / "mlflow.db")


def is_server(uri: str) -> bool:
    """Tell a tracking server from a database."""
    return uri.startswith(("http", "databricks"))


def database_uri(file: Path) -> str:
    """Return the URI of an SQLite store."""
    return SQLITE + str(file).replace("%", "%25").replace("?", "%3F")


def database_file(uri: str) -> Path | None:
    """Return the file of an SQLite store."""
    return Path(unquote(uri.removeprefix(SQLITE))) if uri.startswith(SQLITE) else None


def without_password(text: str) -> str:
    """Hide the password of any URI in a text that is to be shown or stored."""
    return _PASSWORD.sub(lambda found: f"{found[1]}***@" if found[1] else f"{found[2]}***", text)


def mlflow_environment() -> dict[str, str]:
    """Return the environment for a process that runs MLflow. The user's own settings win."""
    return _MLFLOW_DEFAULTS | dict(os.environ)


def _is_remote(uri: str) -> bool:
    try:
        parts = urlsplit(uri)
        return parts.scheme.partition("+")[0] in _REMOTE_SCHEMES and bool(
            parts.port != 0 and (parts.hostname or parts.query)
        )
    except ValueError:
        return False
