"""Every setting, with its default, its range and its effect. The manual's table is made from it."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Texts = tuple[str, ...]


def _doc(description: str, low: int | None = None, high: int | None = None) -> Meta:
    """Numbers outside `low` to `high` are clamped, as semble-hooks does, and reported."""
    return Meta(description=description, extra={"range": (low, high)})


class _Section(Struct, frozen=True, rename="camel"):
    pass


class Embedding(_Section, frozen=True):
    enabled: Annotated[
        bool, _doc("Search by meaning as well as by words. When off, no model is downloaded.")
    ] = True
    model: Annotated[
        str, _doc("A Hugging Face model name, or a folder that holds the model's files.")
    ] = "Xenova/all-MiniLM-L6-v2"
    file: Annotated[str, _doc("The ONNX file inside the model.")] = "onnx/model_quantized.onnx"
    folder: Annotated[str, _doc("Where downloads go. Empty means Hugging Face's own cache.")] = ""


class Llm(_Section, frozen=True):
    provider: Annotated[
        Literal["none", "host", "anthropic", "openai"],
        _doc(
            "Also capture memories with a model. `host` is the CLI that the session ran in, "
            "and `openai` is any compatible endpoint."
        ),
    ] = "none"
    host: Annotated[
        str, _doc("The host whose CLI reads every session. Empty means each session's own.")
    ] = ""
    model: Annotated[str, _doc("The model's name at that provider.")] = ""
    url: Annotated[str, _doc("The API's base URL. Empty means the provider's own.")] = ""
    key_variable: Annotated[
        str,
        _doc("The environment variable that holds the key. Empty means the provider's usual one."),
    ] = ""
    max_calls_per_day: Annotated[
        int, _doc("The most calls in a day. Unread messages wait for the next day.", 0, 10_000)
    ] = 50


class Remote(_Section, frozen=True):
    enabled: Annotated[
        bool, _doc("Send memories to the server at `MEM0_URL`, and search it with each prompt.")
    ] = False
    url: Annotated[str, _doc("The server's address, if `MEM0_URL` is not set.")] = ""
    timeout: Annotated[int, _doc("Milliseconds that a prompt waits for the server.", 20, 1500)] = (
        300
    )


class Beads(_Section, frozen=True):
    enabled: Annotated[bool, _doc("Use a Beads workspace where there is one.")] = True
    path: Annotated[str, _doc("The `bd` program.")] = "bd"
    traces: Annotated[bool, _doc("Mirror prompts, tool calls and answers into Beads.")] = False


class DaemonSettings(_Section, frozen=True):
    """One daemon serves every project, so these are read only from the top of the user's file."""

    idle_seconds: Annotated[
        int,
        _doc(
            "Seconds without use before the daemon exits. Indexes unload after half of that.",
            1,
            604_800,
        ),
    ] = 3600


class Settings(_Section, frozen=True):
    """What may differ from one project to the next."""

    # Switches
    enabled: Annotated[bool, _doc("When off, the hooks do nothing.")] = True
    code_recall: Annotated[
        bool, _doc("Give the agent code that fits the prompt (`<relevant-code>`).")
    ] = True
    memory_recall: Annotated[
        bool, _doc("Give the agent rules and notes (`<relevant-memories>`).")
    ] = True
    restore: Annotated[
        bool,
        _doc("Tell the agent where the work stood (`<restored-context>`), and steer summaries."),
    ] = True
    recording: Annotated[bool, _doc("Keep the history of sessions.")] = True
    capture: Annotated[bool, _doc("Make memories from what is recorded.")] = True
    announce: Annotated[bool, _doc("Tell you in one line what was injected.")] = True

    # Prompts
    top_k: Annotated[int, _doc("The most files named for one prompt.", 1, 20)] = 8
    max_bytes: Annotated[int, _doc("The most UTF-8 bytes injected at once.", 500, 10_000)] = 10_000
    rule_bytes: Annotated[
        int, _doc("The most bytes of rules given at a session's start.", 0, 10_000)
    ] = 3000
    timeout: Annotated[
        int,
        _doc("The most milliseconds that a prompt waits for Foreword.", 200, 28_000),
    ] = 1800
    min_query_length: Annotated[
        int, _doc("Prompts with fewer characters get no recall.", 1, 50)
    ] = 3
    max_query_chars: Annotated[
        int, _doc("The most characters of a prompt that are searched for.", 80, 1_000_000)
    ] = 100_000

    # Which code
    search_paths: Annotated[
        Texts, _doc("Folders or git URLs to search in place of the session's own work tree.")
    ] = ()
    max_targets: Annotated[int, _doc("The most `searchPaths` that are searched.", 1, 12)] = 4
    blocked_paths: Annotated[
        Texts, _doc("Folders that are never indexed, besides the broad ones such as `~`.")
    ] = ()
    exclude_patterns: Annotated[Texts, _doc("Files to leave out, in gitignore syntax.")] = ()
    include_text_files: Annotated[
        bool, _doc("Also index prose and configuration, such as `.md`, `.yaml` and `.json`.")
    ] = True
    engine: Annotated[
        Literal["foreword", "semble"], _doc("`semble` searches with the Semble CLI instead.")
    ] = "foreword"
    semble_path: Annotated[str, _doc("The Semble program, if `engine` is `semble`.")] = "semble"

    # Background work
    bootstrap_enabled: Annotated[bool, _doc("Start indexing when a session starts.")] = True
    bootstrap_timeout: Annotated[
        int, _doc("Milliseconds allowed for a clone, or for Semble's warm-up.", 5000, 300_000)
    ] = 120_000
    lock_ttl_ms: Annotated[
        int, _doc("Milliseconds before a failed build or clone is tried again.", 5000, 600_000)
    ] = 60_000
    cooldown_ms: Annotated[
        int,
        _doc("The fewest milliseconds between two scans of a work tree for changes.", 0, 60_000),
    ] = 2000
    index_workers: Annotated[
        int, _doc("How many processes build an index. 0 means one for each core.", 0, 64)
    ] = 0

    # Privacy
    redact_patterns: Annotated[
        Texts, _doc("Patterns of more secrets to remove, in RE2 syntax.")
    ] = ()
    retention_days: Annotated[
        int,
        _doc("Delete a session after this many days without use. 0 keeps it for good.", 0, 36_500),
    ] = 0

    debug: Annotated[bool, _doc("Log each stage of each hook, as JSON Lines.")] = False
    debug_log_path: Annotated[
        str, _doc("Where the debug log goes. Empty means `logs/foreword.log`.")
    ] = ""

    embedding: Embedding = Embedding()
    llm: Llm = Llm()
    remote: Remote = Remote()
    beads: Beads = Beads()
