"""The grammars, which come in one archive and are unpacked into a cache on their first use."""

import os
import tarfile
from functools import cache
from pathlib import Path
from typing import cast

import semble_grammars  # type: ignore[import-untyped]
from semble_grammars.cache import cache_dir  # type: ignore[import-untyped]
from tree_sitter import Language


@cache
def load(language: str) -> Language | None:
    """None where it cannot be had, as when the cache cannot be written."""
    try:
        for archive in Path(semble_grammars.__file__).parent.glob("grammars/*/bundle.tar.gz"):
            _unpack(archive, f"libtree_sitter_{language}.")
        return cast(Language, semble_grammars.get_language(language))
    except (OSError, semble_grammars.GrammarLoadError, semble_grammars.UnsupportedPlatformError):
        return None


def _unpack(archive: Path, prefix: str) -> None:
    """Into the package's cache. It would inflate all of the archive, and most need a tenth."""
    folder = cache_dir() / archive.parent.name
    if any(folder.glob(f"{prefix}*")):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(archive) as members:
        for member in members:
            if member.name.startswith(prefix) and (content := members.extractfile(member)):
                draft = folder / f".{member.name}.{os.getpid()}"
                draft.write_bytes(content.read())
                draft.replace(folder / member.name)
                return
