"""Text in, vectors out, on one thread."""

import contextlib
import hashlib
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.values import LingerError

Floats = NDArray[np.float32]

MAX_TOKENS = 128  # What the model was trained on, the two markers included.
MAX_CHARACTERS = MAX_TOKENS * 16  # No piece is longer than 16, so the rest need not be split.
REMEMBERED_TEXTS = 128  # 41 kB each.
# 1.5 kB each. A message's is wanted again minutes after its turn, when it is stored for recall.
REMEMBERED_VECTORS = 2048
# A text is always padded to a multiple of this, alone or not, and runs with others of that length.
PADDED_TO = 4
BATCH_TOKENS = 128  # A larger batch is no quicker, and needs more memory.

# The model numbers its pieces as fairseq does: four markers, then sentencepiece's ids plus one.
START, PAD, END, UNKNOWN = 0, 1, 2, 3

GRAPH_FILE = "layers.onnx"
TABLE_FILE = "words.npy"
SCALES_FILE = "word-scales.npy"
PIECES_FILE = "pieces.model"


@dataclass(frozen=True, eq=False)
class Encoding:
    """One text. The arrays are shared between callers, so they are read-only."""

    vector: Floats  # [width], unit length: the sentence embedding
    means: Floats  # [layers + 1, width]: states averaged over tokens; row 0 is the embeddings
    maxes: Floats  # [layers + 1, width]


class _Table:
    """The word vectors, read from their file as needed. Mapped, all 96 MB would become resident."""

    def __init__(self, path: Path) -> None:
        mapped = np.load(path, mmap_mode="r")
        self._start, self._width = mapped.offset, mapped.shape[1]
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)

    def rows(self, numbers: list[list[int]]) -> NDArray[np.int8]:
        found = np.empty((len(numbers), len(numbers[0]), self._width), np.int8)
        for number, row in zip(chain(*numbers), found.reshape(-1, self._width), strict=True):
            self._file.seek(self._start + number * self._width)
            self._file.readinto(row.data)
        return found


class Encoder:
    """Thread-safe and blocking. Texts are run in batches, but neighbours never change a result."""

    def __init__(self, folder: Path, name: str) -> None:
        import onnxruntime
        import sentencepiece

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # A plan for every length would only cost memory.
        options.log_severity_level = 4
        self.name = name
        try:
            self._session = onnxruntime.InferenceSession(
                str(folder / GRAPH_FILE), options, providers=["CPUExecutionProvider"]
            )
            self._pieces = sentencepiece.SentencePieceProcessor(
                model_proto=(folder / PIECES_FILE).read_bytes()
            )
            self._table = _Table(folder / TABLE_FILE)
            self._scales = np.load(folder / SCALES_FILE)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise LingerError(
                f"The encoder in {folder} can't be opened. Delete that folder to have it rebuilt."
            ) from error
        self._recent: dict[str, Encoding] = {}
        self._vectors: dict[bytes, Floats] = {}
        self._expected: dict[str, list[int]] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def expecting(self, text: str) -> Iterator[None]:
        """While a text waits for its turn, it may fill up someone else's batch."""
        text = text[:MAX_CHARACTERS]
        if text not in self._recent:
            self._expected[text] = self.pieces(text)
        try:
            yield
        finally:
            self._expected.pop(text, None)

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        """Encode the first `MAX_TOKENS` of each text. A text seen lately costs nothing."""
        cut = [text[:MAX_CHARACTERS] for text in texts]
        found: dict[str, Encoding] = {}
        by_length: dict[int, list[tuple[str, list[int]]]] = defaultdict(list)
        for text in dict.fromkeys(cut):
            if (known := self._recent.get(text)) is not None:
                found[text] = known
            else:
                rows = self.pieces(text)
                by_length[_padded(rows)].append((text, rows))
        for length, alike in by_length.items():
            size = BATCH_TOKENS // length
            for start in range(0, len(alike), size):
                # Taken for one batch at a time, so that a long job lets a turn go between.
                with self._lock:
                    batch = dict(alike[start : start + size])
                    if batch.keys() <= self._recent.keys():  # Another thread has just done it.
                        found |= {text: self._recent[text] for text in batch}
                    else:
                        found |= self._run(self._filled(batch, length))
        return [found[text] for text in cut]

    def has_read(self, text: str) -> bool:
        """Whether ``encode`` would cost nothing."""
        return text[:MAX_CHARACTERS] in self._recent

    def vectors(self, texts: Sequence[str]) -> list[Floats]:
        """Only the sentence embeddings, which are remembered for longer."""
        found = {text: self._vectors.get(_digest(text)) for text in texts}
        new = [text for text, vector in found.items() if vector is None]
        found |= {text: each.vector for text, each in zip(new, self.encode(new), strict=True)}
        return [vector for text in texts if (vector := found[text]) is not None]

    def pieces(self, text: str) -> list[int]:
        """The rows of the word table that stand for the text, between its two markers."""
        ids = self._pieces.encode(_well_formed(text[:MAX_CHARACTERS]))[: MAX_TOKENS - 2]
        return [START, *(piece + 1 if piece else UNKNOWN for piece in ids), END]

    def _filled(self, batch: dict[str, list[int]], length: int) -> dict[str, list[int]]:
        # Only the nearest, for the result of any other would be forgotten before it was wanted.
        for text, rows in islice(self._expected.copy().items(), REMEMBERED_TEXTS // 2):
            if len(batch) < BATCH_TOKENS // length and _padded(rows) == length:
                batch.setdefault(text, rows)
        return batch

    def _run(self, batch: dict[str, list[int]]) -> dict[str, Encoding]:
        padded = [rows + [PAD] * (_padded(rows) - len(rows)) for rows in batch.values()]
        lengths = np.array([len(rows) for rows in batch.values()], np.int32)
        words = self._table.rows(padded) * self._scales[padded]
        states = self._session.run(None, {"words": words, "lengths": lengths})[0]
        done = {text: _pooled(states[:, n, : lengths[n]]) for n, text in enumerate(batch)}
        self._recent |= done
        for text in done:
            self._expected.pop(text, None)
        self._vectors |= {_digest(text): encoding.vector for text, encoding in done.items()}
        _forget_oldest(self._recent, REMEMBERED_TEXTS)
        _forget_oldest(self._vectors, REMEMBERED_VECTORS)
        return done


def _forget_oldest(kept: dict[Any, Any], most: int) -> None:
    while len(kept) > most:
        del kept[next(iter(kept))]


def _digest(text: str) -> bytes:
    """A key that is smaller than the text, and doesn't keep people's words in memory."""
    return hashlib.sha256(text[:MAX_CHARACTERS].encode(errors="ignore")).digest()


def _padded(rows: list[int]) -> int:
    return len(rows) + -len(rows) % PADDED_TO


def _pooled(states: Floats) -> Encoding:
    means, maxes = states.mean(axis=1), states.max(axis=1)
    vector = means[-1] / np.linalg.norm(means[-1])
    for array in (vector, means, maxes):
        array.setflags(write=False)
    return Encoding(vector, means, maxes)


def _well_formed(text: str) -> str:
    """Drop lone surrogates, which sentencepiece refuses."""
    return text.encode(errors="ignore").decode()
