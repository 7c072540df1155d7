import re
from pathlib import Path

from docs.generate import pages
from foreword.cli.main import make_app

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_generated_pages_are_current():
    for path, text in pages().items():
        assert path.read_text() == text, "run `python docs/generate.py`"


def test_links_lead_somewhere():
    for page in MANUAL:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text().lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_every_command_and_option_that_is_named_exists():
    app, named = make_app(), 0
    for page in [*MANUAL, *(ROOT / "src").rglob("*.py")]:
        for command in re.findall(r"(?:^|`|^\$ )foreword ([a-z][^`\n#|]*)", page.read_text(), re.M):
            words = command.split()
            path, apps, rest = app.parse_commands(words)
            where = f"{page.name}: foreword {command}"
            assert path and (apps[-1].default_command or not rest), where
            if options := {word.rstrip(",.") for word in rest if re.match(r"--\w", word)}:
                arguments = apps[-1].assemble_argument_collection()
                assert options <= {name for argument in arguments for name in argument.names}, where
            named += 1
    assert named > 50


def test_the_readme_lists_every_page():
    readme = MANUAL[0].read_text()
    assert [page.name for page in MANUAL[1:] if f"(docs/{page.name})" not in readme] == []
