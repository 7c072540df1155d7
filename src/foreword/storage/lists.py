"""Giving SQLite a list of any length. It takes as few as 999 variables in one statement."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import JSON, BindParameter, ColumnElement, func, select, type_coerce


def among(
    column: ColumnElement[Any], values: Iterable[object] | BindParameter[Any]
) -> ColumnElement[bool]:
    """Like `column.in_(values)`, with the whole list in one variable."""
    listed = type_coerce(values if isinstance(values, BindParameter) else list(values), JSON)
    return column.in_(select(func.json_each(listed).table_valued("value")))
