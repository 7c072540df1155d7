"""The client of a memserv-compatible server. It does nothing unless `remote.enabled` is set.

A change to a memory is noted in the `outbox`, which the `sender` empties in the background.
"""

from foreword.team.client.outbox import publish, withdraw
from foreword.team.client.recall import LABEL_PREFIX, Recalled, begin, forget

__all__ = ["LABEL_PREFIX", "Recalled", "begin", "forget", "publish", "withdraw"]
