"""What a prompt names outright, and where the session stands."""

import re

from support.shop import SHOP

from foreword.code.ranking.prompt import parse

CLI = (
    "class AppGroup:\n    def __init__(self):\n        # Add each command, and a flag for it.\n"
    "        self.add_command(routes_command)\n        self.add_flag('--json')\n"
    + "\n" * 60
    + "def routes_command(sort):\n    rules = list_rules(sort)\n    print(rules)\n"
)
PROJECT = SHOP | {
    "shop/cli.py": CLI,
    "README.md": "# Shop\n\nIt sells books.\n\n## Install\n\nRun pip.\n",
    "docs/README.md": "# Manual\n\nThe pages.\n",
    ".github/workflows/tests.yaml": "jobs:\n  tests:\n    matrix:\n      python: ['3.13']\n",
    ".claude/commands/audit.md": "# Audit\n\nAudit the refund amount check.\n",
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = ["jinja2"]\n',
}
PARSER = "def parse_header(line):\n    name, value = line.split(':')\n    return name, value\n"
PACKAGES = SHOP | {f"packages/{name}/src/parser.py": PARSER for name in ("api", "web", "zoo")}


def named(context):
    return list(dict.fromkeys(re.findall(r"^(?:###|-) (\S+?):\d+-\d+", context, re.MULTILINE)))


def test_files_and_definitions_are_found_by_what_people_call_them(user):
    user.repository(PROJECT)
    first = {
        "update the README": "README.md",
        "add python 3.15 to the CI matrix": ".github/workflows/tests.yaml",
        "add httpx to the dependencies": "pyproject.toml",
    }
    assert {prompt: named(user.prompt(prompt, prompt))[0] for prompt in first} == first
    context = user.prompt("add a --json flag to the routes command in cli.py")
    assert "def routes_command" in context and "AppGroup" not in context


def test_a_new_entry_goes_at_the_top_of_the_changelog(user):
    releases = [f"## 1.{n}\n\n" + "- Fix a fault.\n" * 20 for n in range(9, 0, -1)]
    releases[-1] += "- Add an entry point for the changelog of coupons.\n"
    user.repository(SHOP | {"CHANGES.md": "\n".join(releases)})
    assert "CHANGES.md:1-" in user.prompt("add a changelog entry", "a")
    assert "CHANGES.md:1-" not in (old := user.prompt("when did the changelog get coupons?", "b"))
    assert "CHANGES.md" in old


def test_a_method_that_is_named_with_its_class_is_not_its_namesake(user):
    function = 'def make_reply(body):\n    """Make a reply."""\n    return make_reply(body)\n'
    method = "class Server:\n    def make_reply(self, body):\n        return body\n"
    user.repository(SHOP | {"shop/reply.py": function, "shop/core.py": method})
    files = named(user.prompt("what does Server.make_reply do"))
    assert files[0] == "shop/core.py"


def test_what_the_host_attaches_gets_no_second_copy(user):
    user.repository(PROJECT)
    assert "shop/cart.py" not in named(user.prompt("fix the coupon in @shop/cart.py", "a"))
    assert ".claude/commands/audit.md" not in named(user.prompt("/audit the refund check", "b"))
    assert named(user.run("recall", "fix the coupon in @shop/cart.py").stdout)[0] == "shop/cart.py"


def test_a_symbol_comes_with_the_lines_that_use_it_and_a_rename_with_nothing_else(user):
    test = "from shop.billing.tax import vat_rate\n\nassert vat_rate('DE')\n"
    user.repository(
        SHOP | {"tests/test_tax.py": test, "shop/vat.py": "my_vat_rate = 1  # vat rate\n"}
    )
    context = user.prompt("rename vat_rate to tax_rate everywhere")
    assert named(context) == [
        "shop/billing/tax.py",
        "tests/test_tax.py",
        "shop/billing/invoices.py",
    ]
    assert "- shop/billing/invoices.py:8-8 return round(" in context
    assert "- tests/test_tax.py:3-3 assert vat_rate('DE')" in context
    assert user.prompt("rename vat_rate to tax_rate everywhere") == ""
    user.configure(topK=2)
    assert "used in 1 more file" in user.prompt("who calls vat_rate?", "other")


def test_a_session_in_a_package_means_that_package(user):
    root = user.repository(PACKAGES)
    user.cwd = root / "packages/web"
    own = "packages/web/src/parser.py"
    assert named(user.prompt("where does this package parse a header line?", "a")) == [own]
    assert named(user.prompt("explain src/parser.py", "b"))[0] == own
    assert named(user.run("recall", "explain @src/parser.py").stdout)[0] == own
    assert named(user.prompt("how is a header line parsed?", "c"))[0] == own


def test_the_files_of_the_branch_and_uncommitted_ones_gain(user):
    user.repository(PACKAGES)
    user.git("branch", "-M", "main")
    user.git("checkout", "-qb", "feature")
    user.write({"packages/web/src/parser.py": f"{PARSER}\n"})
    for session, step in enumerate([("status",), ("commit", "-qam", "Tidy")]):
        user.git(*step)
        user.run("stop")
        user.run("index")
        user.settle()
        files = named(user.prompt("how is a header line parsed?", str(session)))
        assert files[0] == "packages/web/src/parser.py"


def test_a_search_says_when_nothing_matches_well(user):
    user.repository(SHOP)
    weak = "kubernetes operator reconcile loop with a retry"
    assert user.run("search", weak).stdout.startswith("Nothing matches well")
    assert not any(r["is_weak"] for r in user.json("search", "retry with backoff")["results"])


def test_an_approved_plan_gets_the_files_that_it_names(user):
    user.repository(PROJECT)
    plan = (
        "Implement the following plan:\n\n# Plan: round totals down\n\n"
        + "Change shop/billing/invoices.py to round down, and say so in README.md. " * 4
        + "\n\nIf you need specific details from before exiting plan mode, read the transcript."
    )
    assert {"shop/billing/invoices.py", "README.md"} <= set(named(user.prompt(plan)))


def test_the_test_matrix_is_in_the_ci_workflow():
    (kind,) = parse("drop python 3.10 from the test matrix").wanted_kinds
    assert kind.path.search(".github/workflows/tests.yaml")
