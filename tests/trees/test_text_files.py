import json

import pytest
from support.trees import found, function, skipped

from foreword.code.analysis import definitions, language_of
from foreword.code.disk import files


def notebook(*cells, **layout):
    return json.dumps({"cells": list(cells), "metadata": {}, "nbformat": 4}, **layout)


def cell(source, printed="", kind="code", **more):
    outputs = [{"output_type": "stream", "text": printed.splitlines(keepends=True)}]
    return {"cell_type": kind, **more, "outputs": outputs, "source": source}


def outline(path, text):
    source = files.text_of(path, text.encode()).encode()
    named = definitions.find(source, source.split(b"\n")[:-1], language_of(path))
    return [(definition.name, definition.first, definition.last) for definition in named]


CODE = {
    "refund.py": function("refund"),
    "Dockerfile.prod": "FROM python AS refund\n",
    "deploy/api.Dockerfile": "FROM python AS refund\n",
    "study.ipynb": notebook(cell(["refund = 1\n"]), indent=1),
    "study.Rmd": "# Refund\n\n```{r}\nrefund <- 1\n```\n",
}
TEXT = {
    "README.md": "# Refund\n",
    "guide/zh/only.md": "# Refund 退款\n",
    ".github/workflows/ci.yml": "jobs:\n  refund:\n    runs-on: linux\n",
    "Shop.csproj": "<Project>\n" + '  <Compile Include="Refund.cs" />\n' * 400,
    "go.mod": "module refund\n",
    "app.toml.example": "[refund]\n",
    "locales/en.json": '{"refund": "Refund"}\n',
}


def test_what_agents_work_on_is_indexed_but_not_locks_dumps_or_translations(user):
    rows = [{"id": number, "kind": "refund"} for number in range(200)]
    left_out = {
        "package-lock.json": ('{"refund": 1}', "lock file"),
        "packages.lock.json": ('{"refund": 1}', "lock file"),
        "orders.json": (json.dumps(rows, indent=2), "data"),
        "seed.sql": ("INSERT INTO refund VALUES (1);\n" * 400, "data"),
        "locales/de/shop.json": ('{"refund": "Erstattung"}', "translation"),
        "README.pt-BR.md": ("# Refund\n", "translation"),
        "cut.ipynb": ('{"cells": [{"source": "refund', "empty, broken or huge notebook"),
    }
    user.repository(CODE | TEXT | {path: text for path, (text, _) in left_out.items()})

    assert found(user, "refund") == sorted(CODE | TEXT)
    assert skipped(user) == {path: reason for path, (_, reason) in left_out.items()}

    user.configure(includeTextFiles=False)
    assert found(user, "refund") == sorted(CODE)


def test_a_notebook_is_shown_without_outputs_on_the_lines_of_its_file(user):
    plot = "zebra\n" * 50 + "iVBOR" * 500_000
    source = ["def churn_rate(users):\n", '    gone = users["größe"]\n', "    return gone"]
    text = notebook(cell(["load()"], plot), cell(source, plot, id="b7"), indent=1)
    user.repository({"study.ipynb": text})

    [hit] = user.json("search", "-k", "1", "churn_rate")["results"]
    shown = dict(enumerate(hit["content"].split("\n"), hit["start_line"]))
    [number] = [number for number, line in shown.items() if line == "def churn_rate(users):"]
    assert "def churn_rate(users):" in text.split("\n")[number - 1]
    assert shown[number - 1] == "# %% cell 2 (id b7)"
    assert shown[number + 1] == '    gone = users["größe"]'
    assert found(user, "zebra") == []


def test_lines_that_a_notebook_has_on_one_line_stay_on_it():
    cells = cell("Notes\nhere", kind="markdown"), cell("a = 1\nb = 2", "printed")
    one_line = files.text_of("a.ipynb", notebook(*cells).encode())
    assert one_line == "# Notes ⏎ # here ⏎ a = 1 ⏎ b = 2\n"
    assert outline("a.ipynb", notebook(*cells, indent=1)) == [
        ("cell 1", 11, 11),
        ("cell 2", 23, 23),
    ]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        (
            "a.md",
            "---\n# no\n---\n# Shop\n\n## Set up\n```sh\n# no\n```\n\nUse\n---\ntext\n",
            [("Shop", 4, 13), ("Set up", 6, 9), ("Use", 11, 13)],
        ),
        (
            "a.rst",
            "====\nShop\n====\n\nUse\n---\n\ntext\n\nEnd\n===\n",
            [("Shop", 2, 8), ("Use", 5, 8), ("End", 10, 11)],
        ),
        (
            "ci.yml",
            "on: push\njobs:\n  test:\n    os: linux\n    run: make\n  lint: {}\n",
            [("jobs", 2, 6), ("test", 3, 5)],
        ),
        (
            "package.json",
            '{\n  "scripts": {\n    "test": "jest"\n  },\n  "private": true\n}\n',
            [("scripts", 2, 4)],
        ),
        ("a.toml", "[project]\na = 1\n\n[tool.ruff]\n", [("project", 1, 2), ("tool.ruff", 4, 4)]),
        ("Dockerfile", "FROM go AS build\nRUN x\nFROM os\n", [("build", 1, 2), ("os", 3, 3)]),
    ],
)
def test_sections_are_found(path, text, expected):
    assert outline(path, text) == expected


def test_files_of_secrets_are_neither_indexed_nor_shown(user):
    token, key = "ghp_" + "Zq8x4Lm2" * 4 + "Tr5k", "MIIEvQIBADANBgkq7hkiG9w0BAQEFAASCBKcw" * 2
    manifest = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: refund\ndata:\n  a: cXVva2th\n"
    secrets = {
        ".env": "REFUND=quokka\n",
        ".env.local": "REFUND=quokka\n",
        "deploy/prod.env": "REFUND=quokka\n",
        "config/credentials.json": '{"refund": "quokka"}\n',
        "secrets/db.yaml": "refund: quokka\n",
        "secrets/eu/prod/api/notes.md": "# Refund\n\nquokka\n",
        "k8s/db.yaml": manifest,
        "shop-4f2a.json": json.dumps({"refund": f"-----BEGIN PRIVATE KEY-----\n{key}\n"}),
    }
    harmless = {
        ".env.local.example": "REFUND=\n",
        "notes.md": f"# Refund with {token}\n\nIt works.\n",
    }
    user.repository(secrets | harmless)

    assert found(user, "refund quokka") == sorted(harmless)
    assert skipped(user) == dict.fromkeys(secrets, "holds credentials")
    shown = user.prompt(f"fix refund in {' '.join(secrets | harmless)}")
    assert "notes.md" in shown
    assert not any(secret in shown for secret in ("quokka", "cXVva2th", key[:20], token))
    assert token.encode() not in user.stored_bytes()
