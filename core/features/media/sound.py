"""Sound in memory."""

import io
import wave
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

HEARING_RATE = 16_000  # what Whisper and the speech detector take


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Samples  # mono, from -1 to 1
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def as_wav(self) -> bytes:
        buffer = io.BytesIO()
        with wave.open(buffer, "wb") as file:
            file.setparams((1, 2, self.rate, 0, "NONE", ""))
            file.writeframes((self.samples * 32767).astype("<i2").tobytes())
        return buffer.getvalue()
