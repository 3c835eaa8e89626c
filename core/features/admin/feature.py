"""What admins see is reached by command alone."""

from core.features.admin import commands, mood
from core.turn.features import Feature

FEATURE = Feature(commands=(*mood.COMMANDS, *commands.COMMANDS))
