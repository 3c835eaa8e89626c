"""Where voice notes and pictures join a turn."""

from core.features.media.commands import COMMANDS
from core.features.media.steps import VOICE_AFTER, give_voice, perceive, plan_voice, voice_after
from core.turn.features import Feature, Job

FEATURE = Feature(
    commands=COMMANDS,
    perceive=perceive,
    voice=give_voice,
    after_turn=plan_voice,
    jobs={VOICE_AFTER: Job(voice_after)},
)
