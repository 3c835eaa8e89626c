"""Where blocking joins the engine."""

from core.features.blocking.commands import COMMANDS
from core.turn.features import Feature

FEATURE = Feature(commands=COMMANDS)
