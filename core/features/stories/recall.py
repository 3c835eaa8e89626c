"""What a turn is told of its story: the summary, their role, and early passages that it touches."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from sqlmodel import Session

from core.features.memory.terms import is_character, spellings, terms
from core.features.stories import stored
from core.features.stories.stored import Passage
from core.language.text import has_chinese, to_simplified
from core.models.calls import estimate_tokens
from core.models.framing import clip
from core.persona.cards.traits import presents_as_minor
from core.safety.story import shows
from core.store.tables import Message
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import Recollection

SEARCHED, PASSAGE_LIMIT, MOST_TERMS = 800, 500, 40
SHOWN, SHOWN_OF_THEIRS = 3, 8
RARE = 0.1  # A word that more of the passages than this have points to none of them.
# A passage must have this share of the message's rare words, or this many of them, by weight.
ENOUGH_SHARE, ENOUGH_WORDS = 0.5, 2.5
_QUOTED = "Earlier in the story, in case it bears on this. Things may have changed since:"


async def recall(
    services: Services, context: TurnContext, text: str, known: Recollection
) -> Recollection:
    if not context.story:
        return known
    window = min((each.context_tokens for each in services.models.endpoints), default=0)
    return await services.store.read(lambda session: _recall(session, context, text, known, window))


def _recall(
    session: Session, context: TurnContext, text: str, known: Recollection, window: int
) -> Recollection:
    which = (context.conversation.id, context.conversation.story)
    summary, role = stored.summary_of(session, *which), stored.role_of(session, context)
    quoted: list[str] = []
    if window and context.history:
        older = Message.id < _first_in_sight(context, window)
        earlier = stored.passages(session, *which, older, SEARCHED)
        quoted = touched_on(text, earlier, context.history[-1].text)
    return replace(
        known,
        story_so_far=summary.text if summary else "",
        role_name=stored.name_in(role),
        young_role=presents_as_minor(role),
        standing=(*known.standing, *([f"In the story they play: “{role}”"] if role else [])),
        passing=(*known.passing, *quoted),
    )


def _first_in_sight(context: TurnContext, window: int) -> int:
    """The oldest message that the prompt can be counted on to hold."""
    sizes = accumulate(estimate_tokens(line.text) for line in reversed(context.history))
    return context.history_ids[-max(sum(size <= window // 3 for size in sizes), 1)]


def touched_on(text: str, passages: Sequence[Passage], last_scene: str = "") -> list[str]:
    """Those that share its rarest words, for the exact detail that a summary may have dropped.

    One who points back seldom names the thing, so then their own likeliest lines are added.
    """
    paragraphs = [(each, part) for each in passages for part in each.text.split("\n\n")]
    if not paragraphs:
        return []
    folded = [_roughly_folded(part) for _, part in paragraphs]
    scores, whole = _scores(text, folded)
    enough = min(ENOUGH_SHARE * whole, ENOUGH_WORDS)
    best = {n for n in sorted(scores, key=lambda n: (-scores[n], n))[:SHOWN] if scores[n] >= enough}
    if shows("looks_back", text):
        around, _ = _scores(last_scene, folded)
        theirs = [n for n, (each, _) in enumerate(paragraphs) if each.role == "person"]
        best |= {*sorted(theirs, key=lambda n: -scores[n] - around[n] / 2)[:SHOWN_OF_THEIRS]}
    quoted = [
        f"{'You' if message.role == 'companion' else 'They'} wrote: "
        f"“{' '.join(clip(part, PASSAGE_LIMIT).split())}”"
        for message, part in (paragraphs[n] for n in sorted(best))
    ]
    return [_QUOTED, *quoted] if quoted else []


def _scores(text: str, folded: Sequence[str]) -> tuple[defaultdict[int, float], float]:
    """For each paragraph, and the most that one could have. A word found only once weighs 1."""
    scores = defaultdict[int, float](float)
    whole, rarest = 0.0, math.log(1 + len(folded))
    wanted = [each for each in dict.fromkeys(terms(text)) if not is_character(each)]
    for term in wanted[:MOST_TERMS]:
        # Each form comes first in its pattern, which lets ``re`` skip ahead to it.
        starts = "{0}(?<![a-z]{0})" if term.isascii() else "{0}"
        begins = re.compile("|".join(starts.format(re.escape(each)) for each in spellings(term)))
        found = [n for n, part in enumerate(folded) if begins.search(part)]
        if len(found) <= max(RARE * len(folded), SHOWN):
            weight = math.log(1 + len(folded) / max(len(found), 1)) / rarest
            for n in found:
                scores[n] += weight
            whole += weight if found or term.isascii() else weight / 3  # Most pairs are no word.
    return scores, whole


def _roughly_folded(text: str) -> str:
    """``fold`` would be most of the search's time, and its finer points don't matter here."""
    return (to_simplified(text) if has_chinese(text) else text).casefold()
