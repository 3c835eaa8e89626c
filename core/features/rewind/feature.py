"""The commands that take a turn back or change its reply, and the job that answers one again."""

from core.features.rewind import commands, rewriting
from core.features.rewind.regenerate import regenerate
from core.turn.commit import REGENERATE
from core.turn.features import Feature, Job

FEATURE = Feature(
    commands=(*rewriting.COMMANDS, *commands.COMMANDS),
    jobs={REGENERATE: Job(regenerate, streams=True)},
)
