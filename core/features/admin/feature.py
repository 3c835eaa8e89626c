"""What admins see, and the notice that a spending cap is reached."""

from core.features.admin import caps, commands, mood
from core.features.admin.ledger import LEDGER
from core.features.admin.nudge import NUDGE
from core.features.admin.people import PEOPLE
from core.turn.features import Feature

FEATURE = Feature(
    commands=(*mood.COMMANDS, *commands.COMMANDS, LEDGER, NUDGE, PEOPLE),
    after_turn=caps.tell_of_cap,
)
