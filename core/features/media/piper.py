"""Speech on this machine."""

import json
import re
from pathlib import Path

import numpy as np
import onnxruntime
from piper import PiperConfig, PiperVoice, SynthesisConfig

from core.features.media.catalogue import CATALOGUE, piper_file
from core.features.media.encoding import repitch
from core.features.media.sound import Sound
from core.models import hub
from core.render.directive import Prosody

_SENTENCE_GAP = 0.22  # seconds, at the voice's own pace
# Memory grows with the length of a sentence, to gigabytes, so a long one is said in breaths. Each
# ends at the best place within reach: the end, a sentence, a clause, a word, or anywhere.
_BREATH = re.compile(
    r".{1,160}\Z|.{1,160}(?:[.!?] |[。！？])|.{1,160}(?:[,;:] |[，；、])|.{1,160} |.{1,160}", re.S
)


class Piper:
    def __init__(self, model: Path, config: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_cpu_mem_arena = False  # or the longest sentence's memory is held for ever
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._voice = PiperVoice(
            session=onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"]),
            config=PiperConfig.from_dict(json.loads(config.read_bytes())),
        )

    def say(self, text: str, prosody: Prosody) -> Sound:
        config = self._voice.config
        # Raising the pitch afterwards quickens the speech, so it is made that much slower.
        stretch = prosody.pitch / prosody.pace
        synthesis = SynthesisConfig(
            length_scale=config.length_scale * stretch, normalize_audio=False
        )
        gap = np.zeros(int(_SENTENCE_GAP * stretch * config.sample_rate), np.float32)
        parts = [gap[: len(gap) // 2]]
        for breath in breaths(text):
            for sentence in self._voice.synthesize(breath, synthesis):
                parts += [sentence.audio_float_array, gap]
        return repitch(Sound(np.concatenate(parts), config.sample_rate), prosody.pitch)


def breaths(text: str) -> list[str]:
    return _BREATH.findall(text)


def load(voice: str, threads: int) -> Piper:
    """From a name in Piper's catalogue, or an .onnx file that has its .onnx.json beside it."""
    if file := piper_file(voice):
        config = hub.fetch(CATALOGUE, f"{file}.json")
        return Piper(hub.fetch(CATALOGUE, file), config, threads)
    model = Path(voice).expanduser()
    return Piper(model, model.with_name(f"{model.name}.json"), threads)
