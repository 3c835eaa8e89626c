"""Every feature. Their order is that of /help, and that in which they see a finished turn."""

from core.features.access import feature as access
from core.features.admin import feature as admin
from core.features.analytics import feature as analytics
from core.features.blocking import feature as blocking
from core.features.characters import feature as characters
from core.features.checkins import feature as checkins
from core.features.data import feature as data
from core.features.handover import feature as handover
from core.features.joining import feature as joining
from core.features.media import feature as media
from core.features.memory import feature as memory
from core.features.profile import feature as profile
from core.features.providers import feature as providers
from core.features.reminders import feature as reminders
from core.features.rewind import feature as rewind
from core.features.stories import feature as stories

FEATURES = (
    providers.FEATURE,
    access.FEATURE,
    blocking.FEATURE,
    handover.FEATURE,
    reminders.FEATURE,
    checkins.FEATURE,
    memory.FEATURE,
    stories.FEATURE,
    rewind.FEATURE,
    characters.FEATURE,
    joining.FEATURE,
    media.FEATURE,
    profile.FEATURE,
    data.FEATURE,
    admin.FEATURE,
    analytics.FEATURE,
)
COMMANDS = tuple(command for feature in FEATURES for command in feature.commands)
