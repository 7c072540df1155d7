"""Finding the embedding model on disk, and fetching it in a process of its own."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from foreword.core import processes
from foreword.errors import ForewordError
from foreword.settings.folders import expand
from foreword.settings.schema import Embedding
from foreword.text.embeddings import STATIC_FILE, TOKENIZER_FILE, weights_in

CONNECT_SECONDS = 5
DOWNLOAD_SECONDS = 1800
# Whoever controls a model's repository could otherwise change what is run here.
REVISIONS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}


class Unavailable(ForewordError):
    """The model cannot be fetched or run here, as when offline."""


def obtain(settings: Embedding, env: Mapping[str, str]) -> Path:
    """The model's folder, after a download if it is not on disk yet."""
    if folder := find(settings, env):
        return folder
    command = [*processes.python(__name__), settings.model, settings.file]
    command.append(str(_cache(settings, env)))
    # Xet is a second HTTP client, with its own handling of proxies.
    unwanted = "TELEMETRY", "PROGRESS_BARS", "IMPLICIT_TOKEN", "XET"
    changes = {f"HF_HUB_DISABLE_{name}": "1" for name in unwanted} | _socks_proxies(env)
    try:
        done = processes.run(command, {**env, **changes}, DOWNLOAD_SECONDS, folder=Path("/"))
        cause = done.stdout.decode(errors="replace").strip() or "the download was cut short"
    except TimeoutError:
        cause = "the download took too long"
    if folder := find(settings, env):
        return folder
    raise Unavailable(f"{settings.model} could not be downloaded ({cause})")


def find(settings: Embedding, env: Mapping[str, str]) -> Path | None:
    """By the documented layout of Hugging Face's cache: its client costs 80 ms and 5 MB to load."""
    named = Path(expand(settings.model, _home(env)))
    if settings.model.startswith(("/", "~", ".")) or named.is_dir():
        return named
    repository = _cache(settings, env) / "--".join(["models", *settings.model.split("/")])
    revisions = [REVISIONS[settings.model]] if settings.model in REVISIONS else []
    with suppress(OSError):
        revisions.append((repository / "refs" / "main").read_text().strip())
    folders = (repository / "snapshots" / revision for revision in revisions)
    return next((folder for folder in folders if weights_in(folder, settings.file)), None)


def is_offline(env: Mapping[str, str]) -> bool:
    switch = env.get("HF_HUB_OFFLINE") or env.get("TRANSFORMERS_OFFLINE", "")
    return switch.upper() in ("1", "ON", "YES", "TRUE")


def _socks_proxies(env: Mapping[str, str]) -> dict[str, str]:
    """Desktops write `socks://`, which httpx refuses."""
    return {
        name: value.replace("socks://", "socks5://", 1)
        for name, value in env.items()
        if name.lower().endswith("_proxy") and value.startswith("socks://")
    }


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home())


def _cache(settings: Embedding, env: Mapping[str, str]) -> Path:
    hub_home = env.get("HF_HOME") or f"{env.get('XDG_CACHE_HOME') or '~/.cache'}/huggingface"
    named = settings.folder or env.get("HF_HUB_CACHE") or env.get("HUGGINGFACE_HUB_CACHE")
    return Path(expand(named or f"{hub_home}/hub", _home(env)))


def _download(model: str, file: str, cache: str) -> None:
    import httpx2
    import huggingface_hub as hub
    from huggingface_hub.constants import HF_HUB_ETAG_TIMEOUT
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # The client retries for minutes; one plain request first tells whether the hub can be reached.
    timeout = httpx2.Timeout(HF_HUB_ETAG_TIMEOUT, connect=CONNECT_SECONDS)
    revision = REVISIONS.get(model)
    url = hub.hf_hub_url(model, TOKENIZER_FILE, revision=revision)
    hub.get_session().head(url, timeout=timeout)
    fetch = partial(hub.hf_hub_download, model, revision=revision, cache_dir=cache, token=False)
    try:
        fetch(file)
    except RemoteEntryNotFoundError:
        fetch(STATIC_FILE)
    fetch(TOKENIZER_FILE)


if __name__ == "__main__":
    os.nice(processes.NICENESS)
    try:
        _download(*sys.argv[1:])
    except Exception as error:
        print(type(error).__name__)  # its text may hold a signed address or a proxy's password
