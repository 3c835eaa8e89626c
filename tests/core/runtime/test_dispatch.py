"""Dispatch is pure, so none of this needs a store."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.delivery.messages import Attachment
from core.features.registry import COMMANDS
from core.runtime.dispatch import (
    PassiveMessage,
    Perceive,
    RunCommand,
    RunJob,
    SenderRights,
    Talk,
    dispatch,
)
from core.store.perceived import Perceived
from core.store.tables import Awaiting, Chat, Due, Urgency
from core.turn.outcome import InboundMessage
from core.understanding.agenda import Question
from tests.support.platform import incoming

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)
TABLE = {command.name: command for command in COMMANDS}
MEMBER = SenderRights(person_id=1)
FILE = {"attachments": (Attachment(kind="file", ref="x", name="x.png"),)}
SURE = Question(text="Sure?", stands=timedelta(minutes=10), yes="/reset", firm=True)


def waiting(text, urgency=Urgency.ORDINARY, perceived=None, **how):
    message = incoming(text, **how)
    return InboundMessage(int(message.key), message, perceived, urgency)


def next_for(*messages, sender=MEMBER, due=None, **chat):
    chat = Chat(platform="telegram", chat="1", **chat)
    return dispatch(chat, messages, sender if messages else None, due, TABLE, NOW)


def test_a_job_waits_for_messages_and_an_idle_chat_has_nothing():
    due, hello = Due(), waiting("hello")
    assert next_for(hello, due=due) == Talk([hello])
    assert next_for(due=due) == RunJob(due)
    assert next_for() is None


@pytest.mark.parametrize("text", ["/help", "confirm", "ABCDE-FGHJK"])
def test_talk_is_answered_together_up_to_what_may_be_a_command(text):
    one, two = waiting("so"), waiting("the bike")
    assert next_for(one, two, waiting(text), waiting("more")) == Talk([one, two])


def test_a_file_is_looked_at_and_then_is_talk_or_a_command():
    assert isinstance(next_for(waiting("", **FILE)), Perceive)
    assert isinstance(next_for(waiting("", perceived=Perceived(seen="[a cat]"), **FILE)), Talk)
    card = waiting("", perceived=Perceived(command="persona"), **FILE)
    assert next_for(card).call.command.name == "persona"


def test_a_forwarded_command_is_only_talk():
    assert isinstance(next_for(waiting("/reset confirm", forwarded=True)), Talk)


@pytest.mark.parametrize(
    ("text", "work", "carries"),
    [("/help", Talk, False), ("/remember", Talk, True), ("/forget", RunCommand, True)],
)
def test_doubtful_words_after_a_command_are_read_first_unless_they_are_to_go(text, work, carries):
    found = next_for(waiting(f"{text} words", Urgency.DOUBTFUL))
    assert (type(found), found.call is not None) == (work, carries)


@pytest.mark.parametrize(
    ("person_id", "minutes", "name"), [(1, 9, "reset"), (1, 11, "refusal"), (2, 1, "refusal")]
)
def test_confirm_runs_only_their_own_question_and_only_in_time(person_id, minutes, name):
    asked = Awaiting(person_id=person_id, at=NOW - timedelta(minutes=minutes), question=SURE)
    assert next_for(waiting("“Confirm”"), awaiting=asked).call.command.name == name


def test_a_stranger_is_heard_only_with_a_code():
    code = waiting("ABCDE-FGHJK")
    assert next_for(code, sender=SenderRights(1, allowed=False)) == PassiveMessage(code, "stranger")
    assert next_for(code, sender=SenderRights(1, False, has_code=True)).call.command.name == "start"


MESSAGES = st.builds(
    waiting,
    st.sampled_from(["hi", "/help", "/forget x", "confirm", "ABCDE-FGHJK", ""]),
    st.sampled_from(Urgency),
    user=st.sampled_from("12"),
    edited=st.booleans(),
    addressed=st.booleans(),
    forwarded=st.booleans(),
)


@given(st.lists(MESSAGES, min_size=1, max_size=6), st.sampled_from([None, 7]))
def test_the_first_crisis_or_answer_or_else_the_oldest_message_is_always_taken(messages, taken_by):
    work = next_for(*messages, taken_by=taken_by)
    if crises := [each for each in messages if each.urgency == Urgency.CRISIS]:
        assert (type(work), work.urgent, work.call) == (Talk, True, None)
        assert crises[0] in work.burst
    elif answers := [each for each in messages if each.urgency == Urgency.ANSWER]:
        assert (work.burst[0] if isinstance(work, Talk) else work.message) == answers[0]
    else:
        assert (work.burst[0] if isinstance(work, Talk) else work.message) == messages[0]
