"""Hooks of one session that overlap, as parallel tool calls make them."""

import sys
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


TWO_IMPORTS = """
import threading
from concurrent.futures import ThreadPoolExecutor
from foreword.daemon import imports

imports.wait_for_packages()
package_began = threading.Event()
with ThreadPoolExecutor() as pool:
    first = pool.submit(__import__, "package")
    package_began.wait()
    from package.module import LATE
    print(first.result().LATE, LATE)
"""


def test_a_module_is_not_begun_while_another_thread_runs_its_package(user):
    package = [
        "import __main__",
        "__main__.package_began.set()",
        "__import__('time').sleep(0.3)  # room for the other thread to go wrong",
        "EARLY = 1",
        "from package.module import LATE",
    ]
    module = ["from package import EARLY", "LATE = EARLY + 1"]
    user.write({"package/__init__.py": "\n".join(package), "package/module.py": "\n".join(module)})
    assert user.execute([sys.executable, "-c", TWO_IMPORTS]).stdout == "2 2\n"
