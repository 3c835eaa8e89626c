"""The commands that take a turn back, and the job that answers one again."""

from core.features.rewind.commands import COMMANDS
from core.features.rewind.regenerate import regenerate
from core.turn.commit import REGENERATE
from core.turn.features import Feature, Job

FEATURE = Feature(commands=COMMANDS, jobs={REGENERATE: Job(regenerate)})
