"""Makes lazy imports safe on several threads."""

import builtins
import sys
from types import ModuleType
from typing import Any


def wait_for_packages() -> None:
    """Python starts on `a.b` while another thread is still running `a/__init__.py`. If the two
    import each other, as in SQLAlchemy, one thread is handed a half-made module. So `a` is
    imported first, which waits for the other thread."""
    plain_import = builtins.__import__

    def package_first(name: str, *arguments: Any, **options: Any) -> ModuleType:
        if name not in sys.modules and "." in name:
            level = arguments[3] if len(arguments) > 3 else options.get("level", 0)
            if not level:
                package_first(name.rpartition(".")[0])
        return plain_import(name, *arguments, **options)

    builtins.__import__ = package_first
