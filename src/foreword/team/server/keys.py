"""Who a bearer token belongs to. Named keys are stored as hashes."""

import hashlib
import secrets
import time
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.exc import IntegrityError

from foreword.errors import ForewordError
from foreword.storage.database import Store
from foreword.storage.tables.server import api_keys
from foreword.team.server.schemas import MAX_NAME_CHARS

_OWNER = select(api_keys.c.user_id).where(api_keys.c.digest == bindparam("digest"))


class Caller(NamedTuple):
    user_id: str
    is_admin: bool = False  # has MEM0_API_KEY, and may act as any user


class Keys:
    def __init__(self, database: Store, admin_key: str = "", admin_user: str = "") -> None:
        self._database = database
        self._admin_digest = _digest(admin_key.encode(errors="replace")) if admin_key else ""
        self._admin = Caller(admin_user, is_admin=True)

    def caller(self, token: bytes) -> Caller | None:
        """Nothing is cached, so a revoked key stops working on every replica at once."""
        digest = _digest(token)
        if secrets.compare_digest(digest, self._admin_digest):
            return self._admin
        with self._database.read() as connection:
            user_id = connection.scalar(_OWNER, {"digest": digest})
        return None if user_id is None else Caller(user_id)

    def add(self, name: str, user_id: str) -> str:
        """The new key, which cannot be shown again."""
        if not all(n.isprintable() and 0 < len(n) <= MAX_NAME_CHARS for n in (name, user_id)):
            raise ForewordError(f"a name must be 1 to {MAX_NAME_CHARS} printable characters")
        key = f"fwk_{secrets.token_hex(24)}"
        row = {"name": name, "user_id": user_id, "digest": _digest(key.encode())}
        try:
            with self._database.write() as connection:
                connection.execute(insert(api_keys).values(**row, created_at=time.time()))
        except IntegrityError:
            raise ForewordError(f"there is a key named {name}; revoke it or pick another") from None
        return key

    def listing(self) -> list[dict[str, Any]]:
        columns = select(api_keys.c.name, api_keys.c.user_id, api_keys.c.created_at)
        with self._database.read() as connection:
            return [dict(r) for r in connection.execute(columns.order_by("name")).mappings()]

    def revoke(self, name: str) -> None:
        with self._database.write() as connection:
            if not connection.execute(delete(api_keys).where(api_keys.c.name == name)).rowcount:
                raise ForewordError(f"there is no key named {name}; see `foreword keys list`")


def _digest(token: bytes) -> str:
    """A key is 192 random bits, so a fast hash is enough."""
    return hashlib.sha256(token).hexdigest()
