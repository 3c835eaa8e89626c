"""Where check-ins join the engine: listening after each turn, and the job that writes first."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sqlmodel import Session

from core.features.checkins import notices, stored
from core.features.checkins.commands import COMMANDS
from core.features.checkins.notes import Noticed
from core.features.checkins.noticing import hard_moment, notice, worth_a_look
from core.features.checkins.plan import best_now, decide, deliver_by
from core.features.checkins.situation import Situation
from core.features.checkins.wishes import Switch, late_yes, wish
from core.features.checkins.writing import purpose
from core.language.dates.describe import moment
from core.render.renderer import COMFORT, TENSE
from core.store.checkins import HardMoment, Space
from core.store.tables import Conversation, Due
from core.store.tables.checkins import Checkin
from core.turn.commit import commit_said
from core.turn.context import TurnContext, conversation_of
from core.turn.features import Commit, Feature, Finished, Job
from core.turn.initiative import write_first
from core.turn.outcome import Reply
from core.turn.services import Services

OFFER_FROM_TURN, OFFER_BY_TURN = 2, 3  # the first turn already carries the notice that it is an AI
_LATE_ANSWER = timedelta(minutes=15)
_ONE_EVENING = timedelta(hours=12)


def _after_turn(session: Session, services: Services, turn: Finished) -> Sequence[Reply]:
    context, verdict = turn.context, turn.turn.record.safety
    if context.chat.group or context.person.minor or (verdict and verdict.says_minor):
        return ()
    state = stored.state_of(session, context.person.id)
    _take_notes(session, turn)
    if state.opted_in:
        state.contact = state.contact.hearing(context.now, context.zone)
        stored.look_again(
            session, context, context.now + timedelta(hours=context.config.checkin_idle_hours)
        )
    # A command's own words, such as "remind me to leave her alone", are no wish.
    own = (
        [] if turn.turn.author == "command" else [h for h in turn.burst if not h.message.forwarded]
    )
    for heard in reversed(own):
        if wished := wish(heard.words, context.now, context.zone):
            return _grant(session, context, state, wished)
    if own and _accepts_late(context, state, own[-1].words):
        return _grant(session, context, state, Switch(on=True))
    if state.asked_at is None and _suits_offer(turn):
        state.asked_at = context.now
        state.contact = state.contact.model_copy(update={"offered_on": context.conversation.turns})
        session.add(state)
        return (notices.offer(context),)
    return ()


def _accepts_late(context: TurnContext, state: Checkin, words: str) -> bool:
    """They were still typing about something else when the offer came."""
    offered_on = state.contact.offered_on
    if offered_on is None or context.conversation.turns != offered_on + 2 or not context.history:
        return False
    fresh = state.asked_at is not None and context.now - state.asked_at <= _LATE_ANSWER
    last = context.history[-1].text
    return fresh and late_yes(words, questioned="?" in last or "？" in last)


def _take_notes(session: Session, turn: Finished) -> None:
    context, record = turn.context, turn.turn.record
    conversation_id = context.conversation.id
    listens = record.author != "fixed" and turn.turn.kind != "command"
    for heard, message in zip(turn.burst, turn.messages, strict=False):
        if listens and not heard.message.forwarded and worth_a_look(heard.words):
            known = stored.notes_of(session, conversation_id)
            if (noticed := notice(heard.words, context.now, context.zone, known)) != Noticed():
                stored.keep(session, context, noticed, turn.turn.id, message.id)
    if hard := hard_moment(record, context.now):
        for note in stored.notes_of(session, conversation_id):
            if isinstance(note, HardMoment) and note.serious and hard.at - note.at < _ONE_EVENING:
                hard = hard.model_copy(update={"serious": True})
        stored.keep(session, context, Noticed((hard,)), turn.turn.id, turn.messages[0].id)


def _grant(
    session: Session, context: TurnContext, state: Checkin, wished: Space | Switch
) -> list[Reply]:
    was_on = state.opted_in
    if isinstance(wished, Switch):
        state = stored.switch(session, context, on=wished.on)
        if wished.on:
            return [Reply(notices.switched_on(context, stored.quiet_hours(state, context.config)))]
        return [Reply(notices.OFF(context.language))] if was_on else []
    earlier = state.contact.space
    if earlier and earlier.until > wished.until:  # Asking again never shortens it.
        wished = wished.model_copy(update={"until": earlier.until})
    state.contact = state.contact.model_copy(update={"space": wished})
    session.add(state)
    if not was_on or earlier:
        return []
    if wished.open_ended:
        return [Reply(notices.SPACE(context.language))]
    until = moment(wished.until, context.now, context.zone, context.language)
    return [Reply(notices.SPACE_UNTIL(context.language, moment=until))]


def _suits_offer(turn: Finished) -> bool:
    context, record = turn.context, turn.turn.record
    number, directive = context.conversation.turns + 1, record.directive
    if number < OFFER_FROM_TURN or turn.awaiting or context.chat.taken_by or directive is None:
        return False
    if directive.serious or directive.farewell or directive.route in (*COMFORT, *TENSE):
        return False
    if record.author in ("outage", "fixed") or record.mood.state in ("angry", "jealous"):
        return False
    # After a question, a "yes" could be meant for either; so a turn without one is preferred.
    asked = turn.messages[-1].text.rstrip().endswith(("?", "？"))
    return context.config.checkins_per_day > 0 and (not asked or number >= OFFER_BY_TURN)


async def _check_in(services: Services, context: TurnContext, job: Due) -> Commit | None:
    def look(session: Session) -> tuple[Conversation, Situation]:
        current = conversation_of(session, services, context.chat)
        return current, stored.situation_of(
            session, services, context.chat, context.person, current
        )

    current, situation = await services.store.run(look)
    now = context.now
    if current.id != context.conversation.id:  # They have changed persona, so the new one writes.
        return lambda session: stored.look_again(
            session, replace(context, conversation=current), now
        )
    if job.key == stored.NUDGE:
        nudge = await write_first(
            services, context, purpose(services, context, best_now(situation, now), None)
        )
        return lambda session: commit_said(session, services, context, nudge)

    decision, outcome = decide(situation, now), None
    if decision.send:
        expires_at = deliver_by(situation, decision.send, now)
        outcome = await write_first(
            services, context, purpose(services, context, decision.send, expires_at)
        )

    def commit(session: Session) -> None:
        state = session.get(Checkin, context.person.id, with_for_update=True)
        if state is None or not state.opted_in:
            return
        if state.contact != situation.contact:  # They have just written from another platform.
            stored.look_again(session, context, now)
            return
        state.contact = decision.contact
        if outcome:
            commit_said(session, services, context, outcome)
        if decision.wake:
            stored.look_again(session, context, decision.wake)

    return commit


FEATURE = Feature(
    commands=COMMANDS,
    after_turn=_after_turn,
    zone_changed=stored.reconsider,
    jobs={stored.KIND: Job(_check_in)},
)
