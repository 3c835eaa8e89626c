"""The commands of access. Who is let in is checked before dispatch."""

from core.features.access import admitting, commands, welcome
from core.turn.features import Feature

FEATURE = Feature(commands=(*welcome.COMMANDS, *admitting.COMMANDS, *commands.COMMANDS))
