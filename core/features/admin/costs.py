"""What a person or a server has cost, in words."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import case, func
from sqlmodel import Session, col, select

from core.features.access.who import Who
from core.language.catalogue import Text
from core.models.budget import EVERYONE
from core.store.spending import server_payer
from core.store.tables import Spend
from core.turn.context import TurnContext
from core.turn.features import CommandContext

DAYS = 30
_USED = Text("{today} tokens today, {tokens:,} in {days} days")
_PRICED = Text("{used}, costing {cost:.2f}")


@dataclass(frozen=True)
class TokenUse:
    today: int = 0
    tokens: int = 0  # in DAYS days
    output: int = 0  # of those


async def bring_up_to_date(call: CommandContext) -> None:
    await call.services.budget.save()


def payer_of(who: Who) -> int | None:
    """A channel's is its server's. Someone who has never written has none."""
    if who.account:
        return who.account.person_id
    return server_payer(who.chats[0]) if who.chats else None


def uses(
    session: Session, today: date, payers: Collection[int] | None = None
) -> dict[int, TokenUse]:
    todays = case((col(Spend.day) == today, Spend.tokens), else_=0)
    sums = select(Spend.person_id, func.sum(todays), func.sum(Spend.tokens), func.sum(Spend.output))
    sums = sums.where(Spend.day > today - timedelta(days=DAYS)).group_by(col(Spend.person_id))
    if payers is not None:
        sums = sums.where(col(Spend.person_id).in_(payers))
    return {payer: TokenUse(*map(int, amounts)) for payer, *amounts in session.exec(sums)}


def cost_line(context: TurnContext, payer: int, use: TokenUse) -> str:
    config, language = context.config, context.language
    cap = config.daily_tokens_per_person if payer > 0 else config.daily_tokens_per_server
    cap = config.daily_tokens if payer == EVERYONE else cap
    today = f"{use.today:,} / {cap:,}" if cap else f"{use.today:,}"
    used = _USED(language, today=today, tokens=use.tokens, days=DAYS)
    cost = config.cost(use.tokens - use.output, use.output)
    return used if cost is None else _PRICED(language, used=used, cost=cost)
