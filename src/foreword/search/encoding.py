"""Turning many texts into vectors: in this process, giving way to hooks, or in workers."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import cache, partial
from pathlib import Path

import numpy as np

from foreword.text.embeddings import Embedder, Vector

TASK_TEXTS = 16

Encode = Callable[[list[str]], Vector]


def encode_here(embedder: Embedder, pause: Callable[[], object], texts: list[str]) -> Vector:
    vectors = []
    for text in texts:
        pause()
        vectors.append(embedder.encode([text]))
    return np.concatenate(vectors)


def encode_in(pool: Executor, embedder: Embedder, texts: list[str]) -> Vector:
    tasks = [texts[at : at + TASK_TEXTS] for at in range(0, len(texts), TASK_TEXTS)]
    encode = partial(_encode_apart, embedder.folder, embedder.file)
    return np.concatenate(list(pool.map(encode, tasks)))


def _encode_apart(folder: Path, file: str, texts: list[str]) -> Vector:
    return _embedder(folder, file).encode(texts)


_embedder = cache(Embedder)
