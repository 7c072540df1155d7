"""What a hook's script runs when the client has moved: it rewrites the script, then answers."""

import sys
from contextlib import suppress
from pathlib import Path

from foreword import client
from foreword.install import launcher

if __name__ == "__main__":
    with suppress(OSError):
        launcher.write(Path(sys.argv[2]), sys.argv[1])
    client.main(sys.argv[1])
