"""Where the local models' files are, on the hub and on this machine."""

import re

from core.models import hub
from core.values import LingerError

CATALOGUE = "rhasspy/piper-voices"
WHISPER_FILES = ("config.json", "generation_config.json", "tokenizer.json", "model.safetensors")
WHISPER_RECIPE = "ctranslate2-int8-v1"
_PIPER_NAME = re.compile(r"([a-z]{2,3})_([A-Z]{2})-(\w+)-(x_low|low|medium|high)")


def piper_file(voice: str) -> str | None:
    """The voice's model within the catalogue, or None if this is no name of Piper's."""
    if not (name := _PIPER_NAME.fullmatch(voice)):
        return None
    language, region, speaker, quality = name.groups()
    return f"{language}/{language}_{region}/{speaker}/{quality}/{voice}.onnx"


def whisper_is_here(source: str) -> bool:
    if folder := hub.local_path(source):
        if not any((folder / name).is_file() for name in ("model.bin", "model.safetensors")):
            raise LingerError(f"HEARING_MODEL: {folder} holds no Whisper model. Check the path.")
        return True
    return hub.derived_path(source, WHISPER_RECIPE).exists()
