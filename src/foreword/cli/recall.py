"""`recall`."""

import sys
from typing import TYPE_CHECKING

from foreword.app import operations
from foreword.cli.common import AsJson, Flag, print_json, printable
from foreword.daemon import link

if TYPE_CHECKING:
    from foreword.context.preview import Described

LEAST_SHOWN = 0.005


def recall(prompt: str, /, *, explain: Flag = False, json: AsJson = False) -> None:
    """Print what a hook would inject here for a prompt.

    Parameters
    ----------
    prompt
        The prompt.
    explain
        Also say why each item was chosen, and why others were not.
    """
    result = link.read(operations.RECALL_PREVIEW, prompt=prompt)
    if json:
        print_json(result)
        return
    if result["context"]:
        print(printable(result["context"]) if sys.stdout.isatty() else result["context"])
    if explain:
        print("\nInjected:" if result["items"] else "Nothing would be injected.")
        for item in result["items"]:
            _explain(item, item["tier"])
        if result["passed_over"]:
            print("\nLeft out:")
        for item in result["passed_over"]:
            _explain(item, item["reason"])
        for note in result["notes"]:
            print(f"Note: {printable(note)}")


def _explain(item: "Described", verdict: str) -> None:
    print(f"  {item['score']:.2f}  {printable(item['label'])}  ({verdict})")
    weights = sorted(item["why"].items(), key=lambda pair: -abs(pair[1]))
    if shown := [f"{name} {weight:+.2f}" for name, weight in weights if abs(weight) >= LEAST_SHOWN]:
        print(f"        {', '.join(shown)}")
