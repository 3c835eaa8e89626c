"""A person's settings are reached by command alone."""

from core.features.profile.commands import COMMANDS
from core.turn.features import Feature

FEATURE = Feature(commands=COMMANDS)
