"""What `remember` and `memory` print for a person."""

from typing import TYPE_CHECKING

from foreword.cli.common import printable, printable_line
from foreword.history import times
from foreword.text.plurals import counted

if TYPE_CHECKING:
    from foreword.context.opening import Opening
    from foreword.memory.views import View

_ORIGINS = {
    "user": "You saved it by hand.",
    "capture": "It was taken from a message, word for word.",
    "llm": "A model found it in your messages.",
    "agent": "An agent saved it.",
    "import": "It was imported.",
}


def line(memory: "View") -> str:
    labels = [memory["standing"]]
    labels += ["global"] if memory["scope"] == "global" else []
    labels += ["pinned"] if memory["pinned"] else []
    labels += [] if memory["state"] == "current" else [memory["state"]]
    labels += [f"from {memory['author']}"] if memory.get("author") else []
    text = printable_line(f"[{', '.join(labels)}] {memory['text']}")
    return f"{memory['id']}  {times.day(memory['said_at'])}  {text}"


def quoted(memory: "View") -> str:
    return f'"{printable_line(memory["text"])}" ({memory["id"]})'


def show_saved(saved: "View", close: list["View"]) -> None:
    if saved["outcome"] == "added":
        print(f"Saved {saved['id']}. It is {_kind(saved)}.")
    else:
        print(f"Already known: {quoted(saved)}")
    if saved["standing"] == "note":
        print("An agent's shell can only save notes, which are not pinned and replace no rule.")
        print(f"To make it a rule, the user can run `foreword memory approve {saved['id']}`.")
    show_effects(saved)
    for rule in close:
        print(f"A similar rule still holds: {quoted(rule)}")
    if close and saved["standing"] == "rule":
        id = close[0]["id"] if len(close) == 1 else "ID"
        print(f"To replace it, run `foreword memory approve {saved['id']} --replaces {id}`.")


def show_effects(memory: "View") -> None:
    """What a change did to other memories, and whether it leaves this one unused."""
    for old in memory.get("superseded", []):
        print(f"It replaces {quoted(old)}.")
    show_restored(memory.get("restored", []))
    if memory["state"] == "expired":
        print("Its expiry date has passed, so the agent is not given it.")
    elif memory["state"] != "current" and "restored" not in memory:
        print(f"It does not hold now. `foreword memory restore {memory['id']}` brings it back.")


def show_restored(restored: list["View"]) -> None:
    for old in restored:
        print(f"This holds again: {quoted(old)}")


def show_in_full(memory: "View") -> None:
    print(f"{printable(memory['text'])}\n")
    pinned = ", and is pinned" if memory["pinned"] else ""
    print(f"{memory['id']} is {_kind(memory)}{pinned}.", _ORIGINS.get(memory["origin"], ""))
    if successor := memory["successor"]:
        print(f"It was replaced by {quoted(successor)}.")
    elif memory["state"] != "current":
        print(f"It is {memory['state']}, so the agent is not given it.")
    elif memory["expires_at"]:
        print(f"It expires on {times.day(memory['expires_at'])}.")
    if source := memory["source"]:
        said = f'Said on {times.day(source["time"])}: "{source["quote"] or source["text"]}"'
        print(printable_line(said))
        print(printable_line(f"Read the session with `foreword history show {source['session']}`."))
    print()
    for event in memory["history"]:
        text = f': "{event["new_text"]}"' if event["new_text"] else ""
        print(f"{times.day(event['time'])}  {printable_line(event['summary'] + text)}")


def show_opening(opening: "Opening") -> None:
    given, known, unfit = opening["given"], opening["known"], opening["unfit"]
    if not opening["is_on"]:
        print("No rules are given here, since the setting `enabled` or `memoryRecall` is off.")
        return
    if not (given or known or unfit):
        print("No rules yet. Save one with `foreword remember TEXT`.")
        return
    size = f"{opening['bytes']:,} of {opening['max_bytes']:,} bytes"
    print(f"Each session opens with {counted(len(given), 'rule')} ({size}).")
    _show_indented(given)
    if known:
        print("\nLeft out, since an instruction file or another rule says the same:")
        _show_indented(known)
    if unfit:
        count = counted(opening["unfit_total"], "rule")
        print(f"\nNo room for {count}, which will be given only when relevant:")
        _show_indented(unfit)
        print("To make room, shorten or reject a rule, or raise the setting `ruleBytes`.")


def show_review(pairs: list["View"], learned: list["View"]) -> None:
    for id, memory in {pair["id"]: pair for pair in pairs}.items():
        print(f"Does this still hold? {quoted(memory)}")
        for pair in (pair for pair in pairs if pair["id"] == id):
            if remark := pair["remark"]:
                print(
                    f"  You said on {times.day(remark['time'])}: {printable_line(remark['text'])}"
                )
            elif other := pair["conflict"]:
                kind = f"A {other['standing']} of {times.day(other['said_at'])}"
                print(f"  {kind} may contradict it: {quoted(other)}")
                print(
                    f"    Use that instead: foreword memory approve {other['id']} --replaces {id}"
                )
                print(f"    Reject that:      foreword memory reject {other['id']}")
        print(f"  Leave things as they are with `foreword memory approve {id}`,", end=" ")
        print("or `reject` or `edit` it.\n")
    if learned:
        print(f"A model found {counted(len(learned), 'rule')} that you have not reviewed:")
        _show_indented(learned)
        print("Each is given to the agent until you run `foreword memory reject ID`.")
        print("`foreword memory approve ID` takes one off this list.")
    if not (pairs or learned):
        print("Nothing to review.")


def _show_indented(memories: list["View"]) -> None:
    for memory in memories:
        pinned = " (pinned)" if memory["pinned"] else ""
        print(f"  {memory['id']}  {printable_line(memory['text'])}{pinned}")


def _kind(memory: "View") -> str:
    place = "all your projects" if memory["scope"] == "global" else "this project"
    return f"a {memory['standing']} for {place}"
