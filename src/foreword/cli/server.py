"""`serve` and `keys`, and `memory push`, which sends to such a server."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from cyclopts import App, Parameter, validators

from foreword.app import operations
from foreword.cli.common import AsJson, own_request, print_json
from foreword.daemon import link
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.team.server.keys import Keys

keys = App(name="keys", help="Add, list and revoke the keys of your team's server.")


def serve(
    *,
    host: str = "127.0.0.1",
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))] = 8000,
    proxy: str = "",
    copy_from: str = "",
) -> None:
    """Run a memory server for a team, with memserv's API.

    The key is in MEM0_API_KEY, and the database in FOREWORD_DATABASE_URL (SQLite without it).

    Parameters
    ----------
    host
        The address to listen on.
    port
        The port; 0 picks a free one.
    proxy
        The address of your reverse proxy, whose X-Forwarded-For header is then trusted.
    copy_from
        First copy the memserv store at this URL, with its ids, dates and metadata.
    """
    from foreword.team.server import main

    request = own_request()
    main.run(request, host, port, proxy, copy_from)


@keys.command
def add(name: str, /, *, user: str = "") -> None:
    """Make a key and print it. It cannot be shown again.

    Parameters
    ----------
    name
        What to call the key, such as `ana-laptop`.
    user
        Whose memories it sees. The default is its name.
    """
    with _keys() as known:
        print(known.add(name, user or name))
    print(f"That is MEM0_API_KEY for {user or name}. It cannot be shown again.", file=sys.stderr)


@keys.command(name="list")
def list_(*, json: AsJson = False) -> None:
    """Show each key's name, user and date."""
    with _keys() as known:
        rows = known.listing()
    if json:
        print_json({"results": rows})
        return
    if not rows:
        print("There are no keys yet. `foreword keys add NAME` makes one.", file=sys.stderr)
    for row in rows:
        print(
            f"{datetime.fromtimestamp(row['created_at']):%Y-%m-%d}  {row['name']}  {row['user_id']}"
        )


@keys.command
def revoke(name: str, /) -> None:
    """Stop a key from working, at once. Its user's memories stay.

    Parameters
    ----------
    name
        The key's name, as `foreword keys list` shows it.
    """
    with _keys() as known:
        known.revoke(name)
    print(f"Revoked {name}.")


def push() -> None:
    """Send memories to your team's server.

    This project's and your global ones are sent, including those that were imported.
    """
    queued = link.call(operations.TEAM_PUSH)
    what = counted(queued["count"], "memory")
    print(f"Queued {what} for {queued['url']}. `foreword status` shows what is left to send.")


@contextmanager
def _keys() -> Iterator["Keys"]:
    from foreword.core.paths import data_folder
    from foreword.team.server.database import open_store
    from foreword.team.server.keys import Keys

    with closing(open_store(data_folder(), os.environ)) as store:
        yield Keys(store)
