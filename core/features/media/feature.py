"""Where voice notes and pictures join a turn."""

from core.features.media.commands import COMMANDS
from core.features.media.steps import give_voice, perceive
from core.turn.features import Feature

FEATURE = Feature(commands=COMMANDS, perceive=perceive, voice=give_voice)
