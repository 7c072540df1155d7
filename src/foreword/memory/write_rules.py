"""Writing chosen rules into a project's instruction file."""

from collections.abc import Sequence
from pathlib import Path

from foreword.core.request import Request
from foreword.errors import ForewordError
from foreword.history.projects import Projects
from foreword.memory import instruction_file, local, lookup, store, withdrawn
from foreword.memory.instruction_file import Written
from foreword.memory.records import fingerprint
from foreword.storage.tables.memory import memories


def write_rules(
    projects: Projects, request: Request, ids: Sequence[str], path: Path | None
) -> tuple[Path, Written]:
    """Global rules are personal, so they are written only when they are named."""
    path = path or instruction_file.default_path(request.workspace.root)
    scope = local.scope_of(projects.find(request))
    with projects.database.read() as connection:
        rules = [lookup.named(connection, scope.sees(memories), id) for id in ids]
        if not ids:
            where = scope.sees(memories), memories.c.project_id.is_not(None), store.IS_CURRENT
            rules = [m for m in store.find(connection, *where) if m.is_rule and not m.expires_at]
        gone = withdrawn.fingerprints(connection, scope)
    for rule in rules:
        if not (rule.is_rule and rule.is_current):
            what = "a note" if rule.is_current else rule.state.replace("superseded", "replaced")
            raise ForewordError(f"{rule.label} is {what}; only a rule that holds can be written")
    texts = [request.redact(rule.text) for rule in rules]
    return path, instruction_file.write(path, texts, lambda text: fingerprint(text) in gone)
