"""`recall`."""

import sys
from typing import TYPE_CHECKING

from foreword.app import operations
from foreword.cli.common import AsJson, Flag, print_json, printable, printable_line
from foreword.daemon import link
from foreword.text.cutting import cut

if TYPE_CHECKING:
    from foreword.context.described import Described

LEAST_SHOWN = 0.005
TEXT_BYTES = 200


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
    elif not explain and sys.stdout.isatty():
        print("Nothing would be injected. --explain says why.")
    if explain:
        print("\nInjected:" if result["items"] else "Nothing would be injected.")
        for item in result["items"]:
            _explain(item, item["tier"])
        if result["rules"]:
            print("\nRules that open every session:")
        for rule in result["rules"]:
            print(f"  {rule['label']}  {_words(rule)}")
        if result["passed_over"]:
            print("\nLeft out:")
        for item in result["passed_over"]:
            _explain(item, item["reason"])
        for note in result["notes"]:
            print(f"Note: {printable(note)}")


def _explain(item: "Described", verdict: str) -> None:
    print(f"  {item['score']:.2f}  {printable(item['label'])}  ({verdict})")
    if item["tier"] not in ("code", "pointer"):
        print(f"        {_words(item)}")
    weights = sorted(item["why"].items(), key=lambda pair: -abs(pair[1]))
    if shown := [f"{name} {weight:+.2f}" for name, weight in weights if abs(weight) >= LEAST_SHOWN]:
        print(f"        {', '.join(shown)}")


def _words(item: "Described") -> str:
    text = item["text"] or (item["quote"]["text"] if item["quote"] else "")
    return cut(printable_line(text), TEXT_BYTES)
