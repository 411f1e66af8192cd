"""Reading and checking the service's settings: its data folder, address, database and retention."""

import re
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from firstread.errors import InputError
from firstread.settings import Settings, home

# In the data folder, and in a backup.
DATABASE = "firstread.sqlite3"
LEARNED = "learned"
# In the data folder, and made again from the database: the folder of a desk that has no other, and
# the copies of its versions.
KEPT_DESK, DESK_VERSIONS = "desk", "desk-versions"

_USUAL_PORTS = {"http": 80, "https": 443}
_LONGEST_RETENTION_DAYS = 100 * 365
_DATABASE_URL_HELP = (
    "FIRSTREAD_DATABASE_URL should be postgresql://USER:PASSWORD@HOST:PORT/DATABASE,"
    " with any @, /, ?, # or % in the password percent-encoded"
)
# Stricter than libpq, which would take a part of such a password for the host, and print it.
_DATABASE_URL = re.compile(r"postgres(?:ql)?://(?:[^@/?#]*@)?[^@]*")
_CONNECTION_DEFAULTS = {
    "application_name": "firstread",
    "connect_timeout": "10",
    # So that a server that vanished is noticed within a minute.
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}


def data_folder() -> Path:
    """Return the one folder that holds ticket text."""
    chosen = Settings().text("DATA")
    return Path(chosen).expanduser() if chosen else home() / "service"


def public_url(written: str | None) -> str:
    """Return FIRSTREAD_URL as a normalized origin, or "" if it is not set."""
    if not written:
        return ""
    try:
        url = urlsplit(written)
        host, port = (url.hostname or "").encode("idna").decode(), url.port
        is_bare = not (url.path.strip("/") or url.query or url.fragment or url.username)
        if url.scheme not in _USUAL_PORTS or not host or not is_bare:
            raise ValueError
    except ValueError:
        raise InputError(
            "FIRSTREAD_URL should be an address with no path, such as https://desk.example.com"
        ) from None
    host = f"[{host}]" if ":" in host else host
    return f"{url.scheme}://{host}" + (
        f":{port}" if port not in (None, _USUAL_PORTS[url.scheme]) else ""
    )


def database_settings(url: str) -> dict[str, Any]:
    """Return Django's settings for a PostgreSQL URL. An error never shows the password."""
    if not (find_spec("psycopg") and find_spec("procrastinate")):
        raise InputError("FIRSTREAD_DATABASE_URL needs: pip install '.[postgres]'")
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        parts = conninfo_to_dict(url) if _DATABASE_URL.fullmatch(url) else {}
    except (ProgrammingError, UnicodeError):
        parts = {}
    if not parts.get("dbname") or not re.fullmatch(r"[\d,]*", str(parts.get("port", ""))):
        raise InputError(_DATABASE_URL_HELP)
    return {
        "ENGINE": "firstread.server.db.postgresql",
        "NAME": parts.pop("dbname"),
        **{name.upper(): parts.pop(name, "") for name in ("user", "password", "host", "port")},
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": _CONNECTION_DEFAULTS | parts,
    }


def libpq_parameters(database: dict[str, Any]) -> dict[str, Any]:
    """Return Django's database settings as libpq's, for a connection that is not Django's."""
    given = {name: database[name.upper()] for name in ("user", "password", "host", "port")}
    named = {name: value for name, value in given.items() if value}
    return {"dbname": database["NAME"], **named, **database["OPTIONS"]}


def retention_period() -> timedelta | None:
    """Return how long tickets are kept, or None if they are kept for ever."""
    settings = Settings()
    if not settings.text("RETENTION_DAYS"):
        return None
    return timedelta(
        days=min(settings.number("RETENTION_DAYS", 0, least=1), _LONGEST_RETENTION_DAYS)
    )
