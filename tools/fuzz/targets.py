"""Each parser of outside input, with its seeds and the property that must hold."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from core.values import LingerError
from tools.fuzz import properties as holds
from tools.fuzz import seeds
from tools.fuzz.bench import Bench
from tools.fuzz.mutation import Material, Mutation, binary, document, message

_WORD = re.compile(r"(?<![\\\w])\w[\w' ]{0,24}")


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes, Bench], None]
    seeds: tuple[bytes, ...]
    mutate: Mutation
    # Patterns give a fuzzer no coverage to follow, so it is given the words in these files.
    words_in: str = ""

    def material(self, rng: Random) -> Material:
        strings = []
        for path in (path for glob in self.words_in.split() for path in seeds.ROOT.glob(glob)):
            text = path.read_text("utf-8")
            nodes = ast.walk(ast.parse(text)) if path.suffix == ".py" else [ast.Constant(text)]
            strings += [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
        return Material(rng, self.seeds, sorted(set(_WORD.findall("\n".join(strings)))))

    def accepts(self, data: bytes, bench: Bench) -> bool:
        """Raises if the property doesn't hold."""
        try:
            self.check(data, bench)
        except LingerError as error:
            assert "\n" not in str(error), "a refusal of more than one line"
            return False
        return True


_SAFETY = "core/language/locales/*/risk*.toml core/language/locales/*/con*.toml"
_TIMES = "core/language/locales/*/dates.toml"
_REMINDERS = f"{_TIMES} core/language/locales/*/reminders.toml"
_PLANS = f"{_TIMES} core/language/locales/*/plans.toml core/language/locales/*/contact.toml"
TARGETS = {
    "card": Target(holds.card, seeds.CARDS, document, "core/persona/cards/*.py"),
    "card-container": Target(holds.card, seeds.CONTAINERS, binary),
    "persona": Target(holds.persona, seeds.PERSONAS, document),
    "macro": Target(holds.macro, seeds.MACROS, message, "core/persona/macros.py"),
    "world-info": Target(holds.world_info, seeds.WORLDS, document, "core/persona/cards/book.py"),
    "greeting": Target(holds.greeting, seeds.GREETINGS, message, "core/persona/greetings.py"),
    "lore-key": Target(holds.lore_key, seeds.LORE_KEYS, message),
    "sillytavern": Target(holds.history, seeds.TAVERN, document, "core/features/data/silly*.py"),
    "telegram": Target(holds.history, seeds.TELEGRAM, document, "core/features/data/tele*.py"),
    "history-time": Target(holds.history_time, seeds.HISTORY_TIMES, message),
    "export": Target(holds.export, seeds.EXPORTS, document, "core/features/data/archive.py"),
    "backup": Target(holds.backup, seeds.BACKUPS, binary),
    "script": Target(holds.script, seeds.SCRIPTS, document),
    "scenes": Target(holds.scenes, seeds.SCENES, document),
    "labelled": Target(holds.labelled, seeds.LABELLED, document),
    "experiments": Target(holds.experiments, seeds.EXPERIMENTS, document),
    "settings": Target(holds.settings, seeds.ENV, document),
    "env-update": Target(holds.env_update, seeds.ENV, document),
    "tool-servers": Target(holds.tool_servers, seeds.TOOL_SERVERS, document),
    "command": Target(holds.command, seeds.COMMANDS, message),
    "who": Target(holds.who, seeds.WHO, message),
    "addressing": Target(
        holds.addressing, seeds.CALLS, message, "core/language/locales/*/groups.toml"
    ),
    "aside": Target(holds.aside, seeds.ASIDES, message, "core/language/locales/*/story.toml"),
    "draft": Target(holds.draft, seeds.DRAFTS, message, "core/render/check_wrapping.py"),
    "model-reading": Target(
        holds.model_reading, seeds.READINGS, document, "core/language/dates/written.py"
    ),
    "quiet-hours": Target(holds.quiet_hours, seeds.QUIET_HOURS, message, _TIMES),
    "place": Target(
        holds.place,
        seeds.PLACES,
        message,
        "core/language/locales/*/zones.toml core/language/locales/*/regions.toml",
    ),
    "reminder": Target(holds.reminder, seeds.REMINDERS, message, _REMINDERS),
    "safety": Target(holds.safety, seeds.MESSAGES, message, _SAFETY),
    "reader": Target(holds.reader, seeds.MESSAGES, message, "core/language/locales/*/cues.toml"),
    "memory": Target(holds.memory, seeds.MESSAGES, message, "core/language/locales/*/memory*.toml"),
    "plain-request": Target(holds.plain_request, seeds.MESSAGES, message, _PLANS),
}
