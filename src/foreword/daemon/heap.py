"""Keeping the daemon small under glibc, whose allocator holds on to what is freed."""

# Otherwise it keeps a heap for each thread that has served a hook, and the buffers that the model
# was read through: 50 MB in all. Other allocators ignore these.
ENVIRONMENT = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(512 << 10),
    "MALLOC_TRIM_THRESHOLD_": str(2 << 20),
}


def give_back() -> None:
    """Return free pages from the middle of the heap to the system."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
