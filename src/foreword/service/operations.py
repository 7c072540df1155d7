"""How a door names an operation: "history.search" is `search` in `service/history.py`."""

import importlib
import inspect
import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.text.cutting import repaired, valid

F = TypeVar("F", bound=Callable[..., Any])

_OPERATIONS: dict[str, Callable[..., Any]] = {}


def operation(function: F) -> F:
    """Offer `function(request, ...)` to the doors. Its arguments and result travel as JSON."""
    _OPERATIONS[f"{function.__module__.rpartition('.')[2]}.{function.__name__}"] = function
    return function


def run(request: Request, name: str, arguments: Mapping[str, Any]) -> Any:
    function, signature = _find(name)
    try:
        signature.bind(request, **arguments)
        checked = {
            key: msgspec.convert(value, signature.parameters[key].annotation)
            for key, value in arguments.items()
        }
    except (TypeError, msgspec.ValidationError) as error:
        raise ForewordError(f"bad argument for {name}: {error}") from None
    return function(request, **checked)


def run_encoded(request: Request, name: str, arguments: bytes) -> bytes:
    """The result travels with any problems in the settings, so that every command names them."""
    result = run(request, name, repaired(json.loads(arguments)))
    return msgspec.json.encode([result, list(map(valid, request.settings_problems))])


@cache
def _find(name: str) -> tuple[Callable[..., Any], inspect.Signature]:
    importlib.import_module(f"{__package__}.{name.partition('.')[0]}")
    if name not in _OPERATIONS:
        raise ForewordError(f"there is no operation {name}; run `foreword stop` and try again")
    return _OPERATIONS[name], inspect.signature(_OPERATIONS[name], eval_str=True)
