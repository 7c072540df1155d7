"""Running `foreword ui`, and looking at its page."""

import subprocess
from contextlib import contextmanager

from support.sessions import YEAR_AGO, Session
from support.user import BIN

HOSTILE = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'


@contextmanager
def serving_page(user):
    """Yields the link that the command prints."""
    command = [BIN / "foreword", "ui"]
    with subprocess.Popen(command, cwd=user.cwd, env=user.env, stdout=subprocess.PIPE) as server:
        try:
            yield server.stdout.readline().decode().split()[1]
        finally:
            server.terminate()


def import_sessions(user, prompts):
    """One session for each prompt, the last the latest."""
    for number, text in enumerate(prompts):
        Session(user, f"s{number}", hooks=False, start=YEAR_AGO + 600 * number).prompt(text)
    user.run("import")


def overflowing(page):
    """The elements that scroll sideways. Only a table may."""
    return page.evaluate("""() => [...document.querySelectorAll("html, body *:not(table)")]
        .filter((node) => node.scrollWidth > node.clientWidth + 1)
        .filter((node) => node.matches("html") || getComputedStyle(node).overflowX === "auto")
        .map((node) => `${node.tagName} ${node.className}`)""")
