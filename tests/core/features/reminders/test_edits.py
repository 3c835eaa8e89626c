"""Editing a message that has set a reminder."""

from datetime import timedelta

import pytest
from sqlmodel import select

from core.features.reminders import stored
from core.store.tables import Due
from tests.support.platform import Wire, exchange, incoming, running


async def after(tmp_path, first, *later):
    """The hour and text of each reminder, and what was said after the first confirmation.

    A later text that starts with ``*`` is an edit of the first.
    """
    async with running(tmp_path, wire := Wire()) as engine:
        await exchange(engine, original := incoming(first))
        before, now = len(wire.texts()), engine.services.clock.now()
        engine.services.clock.now = lambda: now + timedelta(minutes=5)
        for text in later:
            edit = {"message_id": original.message_id, "edited": True} if text[0] == "*" else {}
            await exchange(engine, incoming(text.lstrip("*"), **edit))
        waiting = select(Due).where(Due.kind == stored.KIND).order_by(Due.at)
        rows = await engine.services.store.run(lambda session: session.exec(waiting).all())
    return [(row.at.hour, row.payload["what"]) for row in rows], wire.texts()[before:]


@pytest.mark.parametrize("asks", ["remind me in 3 days", "/remind in 3 days"])
@pytest.mark.parametrize(
    ("first", "later", "left"),
    [
        ("at 5pm to run", ["*at 6pm to run"], [(18, "run")]),
        ("at 5pm to run", ["*at 6pm to run", "*at 7pm to swim"], [(19, "swim")]),
        ("at 5pm to run", ["*at 7 to run", "pm"], [(19, "run")]),
        ("at 5pm to run", ["*at 6pm to run", "/undo"], []),
        ("at 5pm to run", ["/remind cancel 1", "*at 5pm to go running"], []),
        ("at 8am to run", ["*at 8am and 8pm to run"], [(8, "run"), (20, "run")]),
        ("at 8pm to run", ["*at 8am and 8pm to run"], [(8, "run"), (20, "run")]),
        ("at 8am and 8pm to run", ["*at 8am and 9pm to run"], [(8, "run"), (21, "run")]),
    ],
)
async def test_an_edit_replaces_what_the_message_set(tmp_path, asks, first, later, left):
    later = [text.replace("*", f"*{asks} ") for text in later]
    assert (await after(tmp_path, f"{asks} {first}", *later))[0] == left


@pytest.mark.parametrize("when", ["in 3 days at 5pm", "in 2 hours"])
async def test_an_edit_that_leaves_the_reminder_as_it_was_says_nothing(tmp_path, when):
    left, said = await after(
        tmp_path, f"helo. remind me {when} to run", f"*hello. remind me {when} to run"
    )
    assert (len(left), said) == (1, [])


async def test_what_an_edit_no_longer_asks_for_is_offered_for_cancelling(tmp_path):
    asks = "remind me in 3 days to call Mum"
    left, said = await after(tmp_path, asks, "*I called Mum already", "yes")
    assert said[0] == "Do you want me to cancel the reminder “call Mum”?"
    assert left == []
