"""Counts in messages for people."""


def counted(number: int, noun: str) -> str:
    """As in "1 memory" and "2,000 memories"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def skipped_records(unknown: int, broken: int) -> str:
    kinds = [f"{counted(unknown, 'record')} of an unknown kind"] if unknown else []
    kinds += [counted(broken, "broken record")] if broken else []
    return f"skipped {' and '.join(kinds)}"
