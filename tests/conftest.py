import os
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings
from support.user import User

from foreword.app.wiring import App
from foreword.core.request import Request
from foreword.settings.schema import Embedding

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

MODEL_CACHE = Path(__file__).parents[1] / ".tools" / "models"


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """Code that runs in the test's own process never sees the real HOME or settings either."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in list(os.environ):
        if name.startswith(("FOREWORD_HOME", "SEMBLE_", "MEM0_", "BEADS_", "CLAUDE", "CODEX_")):
            monkeypatch.delenv(name)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path)
    yield user
    user.close()


@pytest.fixture
def app(user):
    """The services, in this process with no daemon."""
    with closing(App(user.data)) as app:
        yield app


@pytest.fixture
def local(user):
    """Makes a request for the user's folder, with the settings as they are now."""
    return lambda: Request.of(user.data, user.cwd, user.env)


@pytest.fixture(scope="session")
def model():
    """The folder of the real embedding model. Use it as `embedding={"model": model}`."""
    from huggingface_hub import hf_hub_download

    if not find_spec("onnxruntime"):
        pytest.skip("there is no onnxruntime for this system and Python")
    default = Embedding()
    try:
        hf_hub_download(default.model, default.file, cache_dir=MODEL_CACHE)
        tokenizer = hf_hub_download(default.model, "tokenizer.json", cache_dir=MODEL_CACHE)
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"the embedding model cannot be downloaded: {error}")
    return str(Path(tokenizer).parent)
