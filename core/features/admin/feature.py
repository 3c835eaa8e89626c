"""What admins see, and the notice that a spending cap is reached."""

from core.features.admin import caps, commands, mood
from core.turn.features import Feature

FEATURE = Feature(commands=(*mood.COMMANDS, *commands.COMMANDS), after_turn=caps.tell_of_cap)
