"""Giving SQLite a list of any length. It takes as few as 999 variables in one statement."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import JSON, ColumnElement, bindparam, func, literal, select


def among(column: ColumnElement[Any], values: Iterable[object]) -> ColumnElement[bool]:
    return column.in_(select(func.json_each(literal(list(values), JSON)).table_valued("value")))


def among_bound(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """For a statement that is built once, and given the list as its parameter `name`."""
    return column.in_(select(func.json_each(bindparam(name, type_=JSON)).table_valued("value")))
