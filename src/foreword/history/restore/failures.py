"""Which failure of a session still stands, given the calls that came after it."""

import os
import re
from typing import NamedTuple

from foreword.history.restore.recap import Call

_STEPS = re.compile(r"&&|\|\||[;\n]")
_OPTION_OR_REDIRECTION = re.compile(r"-|\d*[<>&]|\w+=|\d+\w?$")
# Words that say how a program is started, not which one.
_LAUNCHERS = re.compile(
    r"sudo|env|time|timeout|nice|run|exec|python[\d.]*|uvx?|poetry|pdm|hatch|bundle"
    r"|npx|npm|pnpm|yarn|bunx?"
)
_PREPARATIONS = ("cd", "source", ".", "export", "echo", "set", "true")
_TEST_RUNNER = re.compile(r"(?:py|vi|unit|c)test|jest|rspec|mocha|phpunit")
# These take `test` or a runner's name as a file, a package or a word to look for.
_RUNS_NOTHING = re.compile(r"ls|cat|head|tail|grep|rg|find|mkdir|rm|touch|git|which|pip3?|add|i")
_NO_RUN = re.compile(r" (?:install|--(?:version|help|collect-only|co|list\S*))(?: |$)")
# `| tail` and `; echo` hide a program's exit status, but not its report.
_REPORT_OF_FAILURE = re.compile(r"\b[1-9]\d* (?:failed|failing|errors?)\b|^FAIL", re.MULTILINE)


class Failure(NamedTuple):
    call: Call
    passed_in_part: Call | None = None  # a later run of some of it


class _Step(NamedTuple):
    program: str
    targets: frozenset[str]  # none means all, as for a test runner

    def covers(self, other: "_Step") -> bool:
        """Whether running this also runs `other`."""
        if self.program != other.program or not self.targets:
            return self.program == other.program
        return bool(other.targets) and all(
            target.startswith(tuple(self.targets)) for target in other.targets
        )


def standing(calls: list[Call]) -> Failure | None:
    """The latest that no later call put right. `calls` has the latest first."""
    passed: list[tuple[_Step, Call]] = []
    for call in calls:
        steps = _steps(call)
        if not _has_failed(call):
            passed += [(step, call) for step in steps]
        elif not all(any(later.covers(step) for later, _ in passed) for step in steps):
            related = (
                later_call
                for later, later_call in passed
                if any(step.covers(later) or later.covers(step) for step in steps)
            )
            return Failure(call, next(related, None))
    return None


def _has_failed(call: Call) -> bool:
    is_test = any(step.program == "test" for step in _steps(call))
    may_hide_status = is_test and bool(re.search(r"[|;\n]", call.input))
    return call.failed or (may_hide_status and bool(_REPORT_OF_FAILURE.search(call.output)))


def _steps(call: Call) -> list[_Step]:
    """What a command line runs. Any other tool is one step, which its next success repeats."""
    commands = _STEPS.split(call.input) if call.is_command else []
    steps = [step for command in commands if (step := _step(command.partition("|")[0]))]
    return steps or [_Step(call.name, frozenset())]


def _step(command: str) -> _Step | None:
    words = [word.strip("'\"()") for word in command.split()]
    words = [word for word in words if word and not _OPTION_OR_REDIRECTION.match(word)]
    while words and _LAUNCHERS.fullmatch(os.path.basename(words[0])):
        del words[0]
    if not words or words[0] in _PREPARATIONS or re.match(r"\s*test -", command):
        return None
    program, *targets = os.path.basename(words[0]), *map(os.path.normpath, words[1:])
    if _RUNS_NOTHING.fullmatch(program) or _NO_RUN.search(command):
        return _Step(f"{program} without tests", frozenset(targets))
    # `make test`, `npm test` and `docker exec app pytest` are taken to run the same tests.
    for at, word in enumerate([program, *targets]):
        if word.partition(":")[0] == "test" or _TEST_RUNNER.fullmatch(word):
            program, targets = "test", [*word.split(":")[1:], *targets[at:]]
            break
    return _Step(program, frozenset(targets) - {".", "...", "run"})
