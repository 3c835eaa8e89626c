"""What a turn is told of its story: the summary, their role, and early passages that it touches."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from sqlmodel import Session

from core.features.memory.terms import is_character, spellings, terms
from core.features.stories import stored
from core.features.stories.stored import Passage
from core.language.text import has_chinese, to_simplified
from core.models.framing import clip
from core.persona.cards.traits import presents_as_minor
from core.store.tables import Message
from core.turn.context import TurnContext
from core.turn.features import Services
from core.turn.outcome import Recollection

SEARCHED, SHOWN, PASSAGE_LIMIT, MOST_TERMS = 800, 3, 500, 40
IN_SIGHT = 12  # the latest messages, which even a small model's prompt holds
RARE = 0.1  # A word that more of the passages than this have points to none of them.


async def recall(
    services: Services, context: TurnContext, text: str, known: Recollection
) -> Recollection:
    if not context.story:
        return known
    return await services.store.read(lambda session: _recall(session, context, text, known))


def _recall(session: Session, context: TurnContext, text: str, known: Recollection) -> Recollection:
    which = (context.conversation.id, context.conversation.story)
    summary, role = stored.summary_of(session, *which), stored.role_of(session, context)
    quoted: list[str] = []
    if len(context.history_ids) > IN_SIGHT:
        older = Message.id < context.history_ids[-IN_SIGHT]
        quoted = touched_on(text, stored.passages(session, *which, older, SEARCHED))
    return replace(
        known,
        story_so_far=summary.text if summary else "",
        role_name=stored.name_in(role),
        young_role=presents_as_minor(role),
        standing=(*known.standing, *([f"In the story they play: “{role}”"] if role else [])),
        passing=(*known.passing, *quoted),
    )


def touched_on(text: str, passages: Sequence[Passage]) -> list[str]:
    """Those that share its rarest words, for the exact detail that a summary may have dropped."""
    paragraphs = [(each, part) for each in passages for part in each.text.split("\n\n")]
    folded = [_roughly_folded(part) for _, part in paragraphs]
    scores: dict[int, float] = {}
    wanted = [each for each in dict.fromkeys(terms(text)) if not is_character(each)]
    for term in wanted[:MOST_TERMS]:
        # Each form comes first in its pattern, which lets ``re`` skip ahead to it.
        starts = "{0}(?<![a-z]{0})" if term.isascii() else "{0}"
        begins = re.compile("|".join(starts.format(re.escape(each)) for each in spellings(term)))
        found = [n for n, part in enumerate(folded) if begins.search(part)]
        if len(found) <= max(RARE * len(folded), SHOWN):
            for n in found:
                scores[n] = scores.get(n, 0) + math.log(1 + len(folded) / len(found))
    best = sorted(sorted(scores, key=lambda n: (-scores[n], n))[:SHOWN])
    return [
        f"Earlier in the story, {'you' if message.role == 'companion' else 'they'} wrote: "
        f"“{' '.join(clip(part, PASSAGE_LIMIT).split())}”"
        for message, part in (paragraphs[n] for n in best)
    ]


def _roughly_folded(text: str) -> str:
    """``fold`` would be most of the search's time, and its finer points don't matter here."""
    return (to_simplified(text) if has_chinese(text) else text).casefold()
