"""For admins: /why and /stats."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from sqlalchemy import func
from sqlmodel import Session, col, select

from core.features.access.who import Who, resolve
from core.features.admin.costs import TokenUse, bring_up_to_date, cost_line, payer_of, uses
from core.features.admin.subject import subject_of
from core.features.admin.why import sentences
from core.language.catalogue import Text
from core.models.budget import EVERYONE
from core.store import tallies
from core.store.tables import Conversation, Inbox, Outbox, Turn
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply

_DAY = timedelta(days=1)

NO_TURN = Text("There's no turn to explain yet.")
TO_OTHERS = Text(
    "Only admins can see my workings here, but you can just ask me why I said something. "
    "In a private chat, /export gives you how I read each of your messages."
)
_LAST_ANSWER = Text("My last answer, at {when}:")
_REPLIES = Text(
    "Last 24 hours: {turns} replies to {people} people, {latency} ms each on average\n"
    "Written by: {authors}\nRoutes: {routes}"
)
_HEALTH = Text(
    "Waiting: {unanswered} to answer, {unsent} to send; undelivered in 24 hours: {failed}\n"
    "Referrals to crisis lines this year: {referrals}"
)
_WHOLE_SERVER = Text("The whole server: {cost}")


def why(session: Session, call: CommandContext) -> Reply:
    if isinstance(subject := subject_of(session, call, call.args, wherever=True), Reply):
        return subject
    turns = select(Turn).where(
        Turn.conversation_id == subject.context.conversation.id,
        col(Turn.kind).in_(("reply", "checkin", "reminder")),
    )
    if subject.member:
        turns = turns.where(Turn.person_id == subject.member)
    turn = session.exec(turns.order_by(col(Turn.id).desc()).limit(1)).first()
    language = call.context.language
    if turn is None:
        return Reply(subject.told(NO_TURN(language)))
    when = _LAST_ANSWER(language, when=f"{turn.at.astimezone(call.context.zone):%m-%d %H:%M}")
    told = sentences(turn.kind, turn.record, language, words=subject.words)
    return Reply(subject.told(f"{when}\n{told}"))


def stats(session: Session, call: CommandContext) -> Reply:
    if isinstance(who := resolve(session, call, call.args, groups=True), Reply):
        return who
    context, language = call.context, call.context.language
    payer = (payer_of(who) or EVERYONE) if who else EVERYONE
    use = uses(session, context.now.date(), [payer]).get(payer, TokenUse())
    replies, cost = _replies(session, call, who), cost_line(context, payer, use)
    if who is None:
        return Reply("\n".join([replies, cost, _health(session, call)]))
    if who.chats and who.id != f"{who.chats[0].platform}:{who.chats[0].community}":
        cost = _WHOLE_SERVER(language, cost=cost)
    return Reply("\n".join([who.label, replies, cost]))


def _replies(session: Session, call: CommandContext, who: Who | None) -> str:
    labels = select(Turn.person_id, Turn.latency_ms, Turn.author, Turn.route)
    labels = labels.where(Turn.at > call.context.now - _DAY, Turn.kind == "reply")
    if who and who.account:
        labels = labels.where(Turn.person_id == who.account.person_id)
    elif who:
        there = col(Conversation.group_id).in_([chat.id for chat in who.chats])
        labels = labels.where(col(Turn.conversation_id).in_(select(Conversation.id).where(there)))
    turns = session.connection().execute(labels).all()

    def shares(names: Iterable[str | None]) -> str:
        counted = Counter(filter(None, names)).most_common()
        return ", ".join(f"{name} {count}" for name, count in counted) or "–"

    return _REPLIES(
        call.context.language,
        turns=len(turns),
        people=len({turn.person_id for turn in turns} - {None}),
        latency=round(sum(turn.latency_ms for turn in turns) / max(len(turns), 1)),
        authors=shares(turn.author for turn in turns),
        routes=shares(turn.route for turn in turns),
    )


def _health(session: Session, call: CommandContext) -> str:
    def count(column: Any, *where: Any) -> int:
        return session.exec(select(func.count(column)).where(*where)).one()

    now = call.context.now
    return _HEALTH(
        call.context.language,
        unanswered=count(Inbox.id, ~col(Inbox.done)) - 1,  # not this command
        unsent=count(Outbox.id, Outbox.state == "pending"),
        failed=count(Outbox.id, Outbox.state == "failed", Outbox.created_at > now - _DAY),
        referrals=tallies.total(session, tallies.REFERRALS, now.date().replace(month=1, day=1)),
    )


COMMANDS = (
    Command(
        "why",
        Text("Explain my last answer"),
        why,
        "[WHO]",
        admin=True,
        who=True,
        to_others=TO_OTHERS,
    ),
    Command(
        "stats",
        Text("Use and health"),
        stats,
        "[WHO]",
        admin=True,
        who=True,
        slow=True,
        prepare=bring_up_to_date,
    ),
)
