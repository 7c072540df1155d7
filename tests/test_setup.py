"""The first command on a fresh machine, and the last."""

import shutil
import sys
from pathlib import Path

from support.trees import found, function
from support.user import BIN

from foreword.core.request import Request
from foreword.search import model


def test_with_no_host_search_works_and_uninstall_names_what_stays(user):
    user.repository({"a.py": function("refund")})
    (programs := user.folder / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    user.env["PATH"] = str(programs)
    advice = user.run("install").stdout
    assert "No host was found" in advice and "Run `foreword install` again" in advice
    assert f'export PATH={BIN}:"$PATH"' in advice
    assert "PATH" not in user.run("install", env={"PATH": f"{programs}:{BIN}"}).stdout
    assert found(user, "refund") == ["a.py"]

    lines = user.run("uninstall").stdout.splitlines()
    places = [Path(line.split(" in ")[1].split(";")[0]) for line in lines if " remain" in line]
    data, tool, grammars = places
    assert (data, tool) == (user.data, Path(sys.prefix))
    assert list(grammars.rglob("libtree_sitter_python.*"))


def test_with_no_runtime_for_the_model_search_is_by_words_with_no_fault(user, app, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    user.configure(embedding=None)
    request = Request.of(user.data, user.cwd, user.env)
    assert app.model.obstacle(request) == model.NO_RUNTIME

    (folder := user.folder / "model").mkdir()
    for name in "tokenizer.json", "model.onnx":
        (folder / name).touch()
    user.configure(embedding={"model": str(folder), "file": "model.onnx"})
    request = Request.of(user.data, user.cwd, user.env)
    assert app.model.get(request, wait=True) is None
    assert app.model.obstacle(request) == model.NO_RUNTIME
    assert not app.log.standing(model.JOB)

    (folder / "model.onnx").rename(folder / "model.safetensors")
    assert not model.lacks_runtime(request.settings.embedding, request.env)
