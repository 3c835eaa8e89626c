"""Characters are reached by command alone."""

from core.features.characters.commands import COMMANDS
from core.turn.features import Feature

FEATURE = Feature(commands=COMMANDS)
