"""Exports and links are reached by command alone."""

from core.features.data.commands import COMMANDS
from core.turn.features import Feature

FEATURE = Feature(commands=COMMANDS)
