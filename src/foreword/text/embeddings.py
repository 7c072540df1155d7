"""Turning text into unit vectors, with an ONNX sentence model or a static Model2Vec one."""

import os
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foreword.errors import ForewordError

Vector = NDArray[np.float32]

TOKENIZER_FILE = "tokenizer.json"
STATIC_FILE = "model.safetensors"
MAX_TOKENS = 128
# Text is cut before it is tokenized, with room for the longest tokens.
MAX_CHARS_PER_TOKEN = 16
# A tokenizer cuts what the model never learned into smaller pieces than this.
KNOWN_BYTES_PER_TOKEN = 2.5


class Embedder:
    """Safe to share between threads. A text's vector does not depend on its batch."""

    def __init__(self, folder: Path, file: str) -> None:
        from tokenizers import Tokenizer

        weights = weights_in(folder, file)
        if weights is None:
            raise ForewordError(
                f"{folder} lacks {TOKENIZER_FILE} or {file}; check the `embedding` settings"
            )
        self.folder, self.file = folder, file
        self._is_static = weights.suffix == ".safetensors"
        self._model = _static_model(weights) if self._is_static else _onnx_model(weights)
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER_FILE).compile()
        self.dimension = len(self._embed("a", MAX_TOKENS))
        # Made from the content, so that a model that is moved or copied keeps its vectors.
        checksum = _checksum(weights, folder / TOKENIZER_FILE)
        self.identity = f"{checksum:08x}-{MAX_TOKENS}-{self.dimension}"

    def encode(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> Vector:
        """A row for each text, made from its first `max_tokens` tokens."""
        # One at a time: on a CPU that is no slower, and a quantized model scales by the batch.
        rows = [self._embed(text, max_tokens) for text in texts]
        return np.array(rows, np.float32).reshape(len(texts), self.dimension)

    def knows(self, word: str) -> bool:
        """False for gibberish, most hashes, and words of a language that the model lacks."""
        pieces = self._tokenizer.encode(word, add_special_tokens=False, padding=None).ids
        return len(pieces) <= max(len(word.encode()) / KNOWN_BYTES_PER_TOKEN, 2)

    def _embed(self, text: str, max_tokens: int) -> Vector:
        from tokenizers import Truncation

        encoding = self._tokenizer.encode(
            text[: max_tokens * MAX_CHARS_PER_TOKEN].encode(errors="replace").decode(),
            add_special_tokens=not self._is_static,
            padding=None,
            truncation=Truncation(max_tokens),
        )
        vector = self._model(np.array(encoding.ids, np.int64))
        return vector / np.float32(np.linalg.norm(vector) or 1)


def weights_in(folder: Path, file: str) -> Path | None:
    """The file that holds the model in `folder`, if the model is all there."""
    if not (folder / TOKENIZER_FILE).is_file():
        return None
    return next((path for path in (folder / file, folder / STATIC_FILE) if path.is_file()), None)


def _onnx_model(path: Path) -> Callable[[NDArray[np.int64]], Vector]:
    # The official builds report to their maker unless this is set before they load.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [item.name for item in session.get_inputs()]

    def run(ids: NDArray[np.int64]) -> Vector:
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        output: Vector = session.run(None, {name: inputs[name][None] for name in names})[0][0]
        return output.mean(axis=0) if output.ndim == 2 else output

    return run


def _static_model(path: Path) -> Callable[[NDArray[np.int64]], Vector]:
    from safetensors.numpy import load_file

    tensors = load_file(path)
    if "embeddings" not in tensors:
        raise ForewordError(
            f"{path} is not a Model2Vec model; name an ONNX file in `embedding.file`"
        )
    rows, weights = tensors.get("mapping"), tensors.get("weights")

    def run(ids: NDArray[np.int64]) -> Vector:
        vectors: Vector = tensors["embeddings"][ids if rows is None else rows[ids]].astype(
            np.float32
        )
        if weights is not None:
            vectors *= weights[ids, None]
        return np.asarray(vectors.sum(axis=0))

    return run


def _checksum(*paths: Path) -> int:
    checksum = 0
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum
