"""Reading a connection URL without ever showing its password.

libpq quotes a URL that it cannot parse. Worse, it reads a password with a bare ``@`` or ``/`` as part
of the host or the database, and names those in its errors. So a doubtful URL is refused unquoted.
"""

import re
from contextlib import suppress

import psycopg
from psycopg.conninfo import conninfo_to_dict

from dibs.errors import StoreUnavailable
from dibs.text import clip

_MALFORMED = (
    "the team's URL is malformed (it is not shown, as it may hold a password); write it like "
    "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @, %2F for / and %25 for % in the password"
)


def parse(url: str) -> dict[str, str]:
    """libpq's parameters, from a URI or from ``key=value`` pairs."""
    with suppress(psycopg.Error, UnicodeError):
        parameters = {key: str(value) for key, value in conninfo_to_dict(url).items()}
        if url.strip() and "\0" not in url and not _is_misread(url, parameters):
            return parameters
    raise StoreUnavailable(_MALFORMED)


def describe(parameters: dict[str, str]) -> str:
    keys = ("service", "host", "hostaddr", "port", "dbname", "user")
    return (
        clip(" ".join(f"{key}={parameters[key]}" for key in keys if key in parameters), 300)
        or "as PGHOST has it"
    )


def _is_misread(url: str, parameters: dict[str, str]) -> bool:
    if uri := re.match(r"postgres(?:ql)?://(?:([^@/]*)@)?([^?]*)", url):
        credentials, place = uri.groups("")
        if "@" in place or re.search(r"[?&]\w*password=", credentials):
            return True
    shown = " ".join(value for key, value in parameters.items() if not key.endswith("password"))
    return bool(
        re.search(r"password\s*=|://", shown, re.IGNORECASE)
        or re.search(r"[^0-9,]", parameters.get("port", ""))
        or re.search(r":.*@", parameters.get("host", ""))
    )
