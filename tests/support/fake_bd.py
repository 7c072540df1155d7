"""A small stand-in for `bd`, run as a program. Its state is `fake.json` in the workspace."""

import json
import os
import sys
import time


def main(command, *arguments):
    folder = os.environ["BEADS_DIR"]
    with open(f"{folder}/calls", "a") as calls:
        print(command, file=calls)
    with open(f"{folder}/fake.json") as file:
        state = json.load(file)
    while os.path.exists(f"{folder}/hang"):
        time.sleep(0.05)
    if os.path.exists(f"{folder}/locked-once"):
        os.remove(f"{folder}/locked-once")
        sys.exit("Error: another process holds the exclusive lock")
    if state.get("error"):
        sys.exit(f"Warning: first\nError: {state['error']}")

    if os.environ.get("BD_EXPORT_AUTO") != "false":  # as from 1.0.1 on, after any command
        open(f"{folder}/issues.jsonl", "w").close()

    def having(*statuses):
        return [issue for issue in state["issues"] if issue["status"] in statuses]

    def answer(value):
        print(json.dumps({"schema_version": 1, "data": value} if state.get("envelope") else value))

    if command == "prime":
        print(state["prime"])
    elif command == "where":
        answer({"path": folder, "prefix": "demo"})
    elif command == "list":
        answer(having("pinned") if "pinned" in arguments else having("open", "in_progress"))
    elif command == "ready":
        answer(having("open"))
    elif command == "export":
        for issue in state["issues"]:
            print(json.dumps(issue | ({"_type": "issue"} if state.get("envelope") else {})))
        for key, value in state.get("memories", {}).items() if "--all" in arguments else ():
            print(json.dumps({"_type": "memory", "key": key, "value": value}))
    elif command == "import":
        with open(arguments[0]) as batch:
            issues = [*state["issues"], *map(json.loads, batch)]
        state["issues"] = list({issue["id"]: issue for issue in issues}.values())
        with open(f"{folder}/fake.json", "w") as file:
            json.dump(state, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
