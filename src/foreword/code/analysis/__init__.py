"""From a file's name and text to what the index holds about it. `records` joins the steps."""

from foreword.code.analysis.languages import is_prose, kind_of, language_of
from foreword.code.analysis.records import FORMAT, Record, analyse, document, prepare, schema

__all__ = [
    "FORMAT",
    "Record",
    "analyse",
    "document",
    "is_prose",
    "kind_of",
    "language_of",
    "prepare",
    "schema",
]
