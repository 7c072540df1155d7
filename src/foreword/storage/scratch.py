"""A temporary folder for a process in a sandbox, since tantivy writes a lock file even to read."""

from tempfile import TemporaryDirectory

# Codex's read-only sandbox on Linux leaves no other place writable.
SHARED_MEMORY = "/dev/shm"


def scratch_folder() -> TemporaryDirectory[str]:
    """Raises OSError where nothing can be written."""
    try:
        return TemporaryDirectory()
    except OSError:
        return TemporaryDirectory(dir=SHARED_MEMORY)
