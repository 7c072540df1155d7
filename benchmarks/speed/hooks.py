"""Every kind of hook, with whatever has been stored so far."""

import itertools
import json
import os
import time

import psutil

from benchmarks.speed.timing import compare, report

REST_SECONDS = 15


def measure(user, prompts) -> None:
    sessions = (f"timed-{os.getpid()}-{time.time()}-{number // 10}" for number in itertools.count())
    user.prompt(next(prompts))
    user.wait_until_idle()
    compare("prompt hook", lambda: user.prompt(next(prompts), next(sessions)), runs=200)
    compare(
        "prompt hook, 4,000 characters", lambda: user.prompt(long_prompt(prompts), next(sessions))
    )
    compare("recording hook", user.tool_call, runs=100)
    other_events(user, prompts)
    daemon = psutil.Process(user.daemon())
    report("daemon's resident memory, straight after", f"{daemon.memory_info().rss >> 20} MB")
    time.sleep(REST_SECONDS)
    report(f"the same, {REST_SECONDS} s later", f"{daemon.memory_info().rss >> 20} MB")

    answers = []
    question = "why does QuerySet.bulk_create ignore conflicts?"
    compare(
        "first prompt after the daemon has exited",
        lambda: answers.append(user.prompt(question, f"cold-{time.time()}")),
        runs=7,
        before=lambda: user.close(),
    )
    report("of those, unanswered", str(sum("query.py" not in answer for answer in answers)))


def long_prompt(prompts) -> str:
    return " ".join(itertools.islice(prompts, 60))[:4000]


def other_events(user, prompts) -> None:
    session = f"long-{time.time()}"
    for _ in range(40):
        user.prompt(next(prompts), session)
        for _ in range(5):
            user.tool_call(session)
        user.event("Stop", session, last_assistant_message=next(prompts))
    user.wait_until_idle()
    # The reply to this one is plain text.
    compacting = json.dumps(
        {"hook_event_name": "PreCompact", "session_id": session, "cwd": str(user.cwd)}
    )
    events = {
        "an answer": lambda: user.event("Stop", session, last_assistant_message=next(prompts)),
        "before a compaction": lambda: user.execute(user.hook_command(), stdin=compacting),
        "restore after it": lambda: user.event("SessionStart", session, source="compact"),
        "session start": lambda: user.event("SessionStart", str(time.time()), source="startup"),
        "session end": lambda: user.event("SessionEnd", session, reason="other"),
    }
    for name, send in events.items():
        compare(f"hook: {name}", send)
