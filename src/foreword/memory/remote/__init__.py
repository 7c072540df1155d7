"""The client of a memserv-compatible server. It does nothing unless `remote.enabled` is set."""

from foreword.memory.remote.outbox import forget, send, withdraw
from foreword.memory.remote.recall import LABEL_PREFIX, Recalled, begin

__all__ = ["LABEL_PREFIX", "Recalled", "begin", "forget", "send", "withdraw"]
