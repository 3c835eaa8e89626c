"""Plans, outcomes and wishes about contact, as a model's readings give them and as rules do."""

import pytest

from core.delivery.messages import Incoming
from core.store.tables import Chat, Message, Turn
from core.store.tables.checkins import Checkin, Followup
from tests.support.model_server import reading

# The chat starts on Wednesday 10 March 2027 at 12:00 UTC.
FRIDAY = "2027-03-12T14:00"


@pytest.fixture
async def told(model, open_chat):
    """A chat with check-ins on, and a way to say something that the model reads as given."""
    chat = await open_chat(**model.settings)
    await chat.say("/checkins on")

    async def tell(text, *requests, **who):
        found = [{"quote": text} | request for request in requests]
        model.readings.append(reading() | {"requests": found})
        return await chat.send(text, **who)

    chat.tell = tell
    return chat


def plan(text, at=FRIDAY, **more):
    return {"do": "plan", "text": text, "at": at, **more}


async def kept(chat):
    notes = [row.kept.note for row in await chat.rows(Followup) if not row.replaced_by]
    return [f"{note.text} {note.start:%d %H:%M}" for note in notes if note.kind == "plan"]


async def checkins(chat, rule, **span):
    said = await chat.wait(**span)
    return [t for t in said if t.kind == "checkin" and t.route.rule == f"checkin_{rule}"]


async def test_any_plan_is_kept_quietly_and_followed_up_in_the_models_words(model, told):
    said = await told.tell("my pots go in the kiln on Friday at 2", plan("pottery kiln firing"))
    assert [thing.author for thing in said if thing.kind != "notice"] == ["model"]
    assert "firing" not in str(model.prompts[-1])
    model.replies += ["May the glaze behave today.", "Did the pots survive?"]
    (after,) = await checkins(told, "after", hours=72)
    assert after.text == "Did the pots survive?"
    brief = next(str(p[-1]) for p in model.prompts if "Ask how it went" in str(p[-1]))
    assert '"pottery kiln firing"' in brief and "already says how it went" in brief


async def test_with_the_model_down_the_written_lines_name_it(model, told):
    await told.tell("they operate on my mum on Friday", plan("my mum's operation", kind="worry"))
    model.status = 400
    (after,) = await checkins(told, "after", days=4)
    assert "your mum's operation" in after.text


async def test_where_a_model_found_no_plan_no_rule_adds_one(told):
    await told.tell("my interview is on Friday at two, says the hero of my novel")
    assert await kept(told) == []


@pytest.mark.parametrize(
    "request_",
    [
        plan("exam", "2027-03-10T09:00"),
        plan("exam", "2027-03-09"),
        plan("exam", "Friday-ish"),
        plan("exam", "9999-12-31T23:59"),
        plan("exam", None),
        plan("exam", zone="Middle/Earth"),
        plan("exam", repeat="FREQ=SECONDLY"),
        plan("exam", number=7),
        plan(None),
        plan("exam", quote="words that were never written"),
        {"do": "outcome", "number": -3},
    ],
)
async def test_what_fails_a_check_keeps_nothing_and_says_nothing(told, request_):
    await told.tell("kiln on Friday", plan("kiln firing"))
    before = await kept(told)
    said = await told.tell("there's an exam", request_)
    assert await kept(told) == before == ["kiln firing 12 14:00"]
    assert len([thing for thing in said if "/checkins" not in thing.text]) == 1


@pytest.mark.parametrize(
    ("requests", "left"),
    [
        ([plan("interview", "2027-03-15T10:00")], ["interview 15 10:00"]),
        ([plan(None, "2027-03-15T10:00", number=1)], ["job interview 15 10:00"]),
        ([plan("the interview", "2027-03-12")], ["the interview 12 14:00"]),
        (
            [plan("job interview", "2027-03-12T09:00", zone="Asia/Tokyo")],
            ["job interview 12 00:00"],
        ),
        (
            [plan("Sam's job interview", "2027-03-15")],
            ["job interview 12 14:00", "Sam's job interview 15 12:00"],
        ),
        (
            [plan("job interview"), plan("interview", "2027-03-15")],
            ["job interview 12 14:00", "interview 15 12:00"],
        ),
        ([{"do": "outcome", "number": 1}], []),
        ([{"do": "outcome", "text": "interview called off"}], []),
        ([{"do": "outcome", "text": "it went well"}], ["job interview 12 14:00"]),
    ],
)
async def test_a_plan_is_moved_told_again_or_called_off_and_undo_restores_it(told, requests, left):
    await told.tell("seeing the hiring panel on Friday at 2", plan("job interview"))
    await told.tell("some news about that", *requests)
    assert await kept(told) == left
    await told.say("/undo confirm")
    assert await kept(told) == ["job interview 12 14:00"]


async def test_an_outcome_that_names_nothing_is_of_the_plan_that_has_begun(told):
    await told.tell("a busy week", plan("viva", "2027-03-10T13:00"), plan("kiln firing"))
    await told.wait(hours=2)
    await told.tell("nailed it!", {"do": "outcome"})
    assert await kept(told) == ["kiln firing 12 14:00"]


async def test_told_again_in_other_words_it_gets_no_second_good_luck(told):
    await told.tell("panel on Friday evening", plan("job interview", "2027-03-12T21:30"))
    friday = told.now.replace(day=12, hour=10)
    assert len(await checkins(told, "before", until=friday)) == 1
    await told.tell("thanks, it's at half nine", plan("interview", "2027-03-12T21:30"))
    assert await checkins(told, "before", days=1) == []


async def test_with_no_model_it_never_asks_how_something_went_once_told(chat):
    await chat.say("/checkins on")
    await chat.say("I have a date on Friday")
    assert len(await checkins(chat, "before", hours=59)) == 1
    await chat.say("date was a dud")
    assert await checkins(chat, "after", days=5) == []


async def test_a_forgotten_plan_leaves_its_name_nowhere(model, told):
    await told.tell("the Quigley hearing is on Friday", plan("Quigley hearing"))
    assert await checkins(told, "before", hours=50)
    await told.tell("it's now on Monday", plan(None, "2027-03-15", number=1))
    await told.say("/forget Quigley confirm")
    for table in (Followup, Checkin, Turn):
        assert "quigley" not in str([row.model_dump() for row in await told.rows(table)]).lower()


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        (plan("my birthday", "1990-03-12"), "birthday"),
        (plan("Gran's birthday", "2027-03-12", kind="birthday"), "Gran's birthday"),
        (plan("anniversary of the crash", "2027-03-12"), "the anniversary of the crash"),
    ],
)
async def test_a_yearly_date_needs_no_kind(model, told, request_, words):
    for _ in range(2):
        await told.tell("a date for you", request_ | {"repeat": "FREQ=YEARLY"})
    model.status = 400
    (sent,) = await checkins(told, "date", days=4)
    assert words in sent.text and sent.at.day == 12


@pytest.mark.parametrize(
    ("then", "edit", "left"),
    [
        ("hm", "my exam is on Monday", ["exam 15 12:00"]),
        ("hm", "My exam is on Friday.", ["exam 12 12:00"]),
        ("hm", "my week is busy", []),
        ("the exam got cancelled", "My exam is on Friday.", []),
    ],
)
async def test_an_edit_replaces_the_plan_of_its_message(chat, then, edit, left):
    await chat.say("my exam is on friday")
    await chat.say(then)
    (row,), (first, *_) = await chat.rows(Chat), await chat.rows(Message)
    edited = Incoming(
        address=row.address,
        key="edit",
        user="me",
        text=edit,
        at=chat.now,
        edited=True,
        message_id=first.message_id,
    )
    await chat.engine.reception.receive([edited])
    await chat.wait(seconds=5)
    assert await kept(chat) == left


async def test_nothing_is_kept_in_a_group_or_for_a_minor(chat):
    await chat.say("my interview is on Friday at two", group="club")
    await chat.say("I'm 15 years old and my exam is on Friday", user="kid")
    await chat.say("my exam is on Monday", user="kid")
    assert await chat.rows(Followup) == []


@pytest.mark.parametrize(
    ("at", "confirmed", "silent_days", "resumes"),
    [
        ("2027-03-17T12:00", "before Wednesday 17 March at 12:00", 7, True),
        ("2027-03-17", "before Wednesday 17 March at 23:59", 7, True),
        (None, "until you're ready", 20, False),
        ("soon", "until you're ready", 20, False),
    ],
)
async def test_space_is_confirmed_and_the_writer_is_told_the_truth(
    model, told, at, confirmed, silent_days, resumes
):
    request = {"do": "space", "quote": "going dark", "at": at}
    said = await told.tell("going dark, the thesis is eating me alive this month", request)
    assert any(confirmed in thing.text for thing in said)
    assert "still ring" in str(model.prompts[-1][-1])
    assert await told.wait(days=silent_days) == []
    assert bool(await told.wait(days=2)) == resumes


@pytest.mark.parametrize(("text", "on"), [("off", False), ("on", True), ("purple", True)])
async def test_check_ins_are_switched_only_by_on_or_off(told, text, on):
    await told.tell("about those pings of yours", {"do": "checkins", "text": text})
    assert bool(await checkins(told, "apart", days=3)) == on


async def test_someone_who_asks_for_space_is_not_offered_check_ins_in_the_same_breath(chat):
    for text in ("hello there", "don't text me today", "I made some soup", "it had leeks in it"):
        await chat.say(text)
    assert not any("/checkins" in thing.text for thing in chat.log)
