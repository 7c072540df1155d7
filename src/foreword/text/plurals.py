"""Counts in messages for people."""


def counted(number: int, noun: str) -> str:
    """As in "1 memory" and "2,000 memories"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"
