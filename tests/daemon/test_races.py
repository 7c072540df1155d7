"""Hooks of one session that overlap, as parallel tool calls make them."""

import threading
from concurrent.futures import ThreadPoolExecutor

from foreword.core.ordering import Queues


def test_parallel_tool_hooks_get_the_restored_block_once(user):
    user.repository()
    for number in range(3):
        base = {"session_id": f"s{number}", "cwd": str(user.cwd)}
        user.hook(base | {"hook_event_name": "UserPromptSubmit", "prompt": "Port it."}, "codex")
        user.hook(base | {"hook_event_name": "PostCompact"}, "codex")
        call = base | {"hook_event_name": "PostToolUse", "tool_name": "Bash"}
        calls = [call | {"tool_use_id": f"c{n}", "tool_input": {"command": "ls"}} for n in range(8)]
        with ThreadPoolExecutor(len(calls)) as pool:
            replies = list(pool.map(lambda payload: user.hook(payload, "codex"), calls))
        assert str(replies).count("<restored-context>") == 1


def test_steps_run_in_the_order_of_joining_whichever_thread_is_first():
    queues, ran = Queues(), []

    def step(place, number):
        with place:
            ran.append(number)

    steps = [(queues.join("session"), number) for number in range(20)]
    step(queues.join("another session"), "unrelated")
    threads = [threading.Thread(target=step, args=arguments) for arguments in reversed(steps)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert ran == ["unrelated", *range(20)]
