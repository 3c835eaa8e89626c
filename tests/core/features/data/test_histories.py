import io
import json
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.features.data import files, sillytavern, telegram_desktop
from core.features.data.times import read_times
from core.store.tables import Account, Message
from core.values import LingerError
from tests.support.histories import bring, everything, tavern, texts

SHANGHAI, NOW = ZoneInfo("Asia/Shanghai"), datetime(2027, 1, 1, tzinfo=UTC)
CHAT = (
    ("Mira", "June 19, 2023 2:20pm", "Evening, traveller."),
    ("Ana", "June 19, 2023 2:21pm", "My dog is called Biscuit"),
    ("Mira", "June 19, 2023 2:21pm", "好名字"),
    ("Ana", "June 19, 2023 2:22pm", "ok"),
    ("Ana", "June 19, 2023 2:22pm", "ok"),
)
SAID = [text for _, _, text in CHAT]


@pytest.mark.parametrize(
    "written",
    [
        "June 19, 2023 2:20pm",
        "june 19, 2023 2:20 PM",
        "Jun 19, 2023, 2:20:00\u202fPM",
        "2023-6-19 @14h 20m 00s 000ms",
        "2023-06-19@14h20m0s",
        "2023-06-19 14:20",
        "2023-06-19T06:20:00.000Z",
        "Mon Jun 19 2023 08:20:00 GMT+0200 (Central European Summer Time)",
        "19/06/2023 14:20",
        "6/19/23 2:20 PM",
        "19.06.2023 14:20",
        "2023/6/19 下午2:20:00",
        "2023年6月19日 14:20",
        1687155600,
        1687155600000,
        "1687155600000",
    ],
)
def test_every_spelling_of_a_time_is_the_same_moment(written):
    (moment,), _ = read_times([written], SHANGHAI)
    assert moment.at == datetime(2023, 6, 19, 6, 20, tzinfo=UTC)


def test_a_file_settles_its_own_order_of_day_and_month_or_the_guess_is_told():
    moments, notes = read_times(["01/02/2023", "13/02/2023"], UTC)
    assert [m.at.month for m in moments] == [2, 2]
    assert "month first" not in str(notes)
    assert "01/02/2023 were read with the month first" in str(read_times(["01/02/2023"], UTC)[1])


@pytest.mark.parametrize("written", ["", "2:20pm", "soon", 5, True, None, [], "9" * 400, 1e300])
def test_what_is_no_date_is_not_made_into_one(written):
    assert read_times([written], UTC)[0] == [None]


async def test_a_tavern_chat_keeps_speakers_times_and_facts(chat):
    report = bring(
        chat,
        tavern(
            *CHAT,
            ("System", 0, "Type /help", {"is_system": True}),
            ("Mira", "never", "", {"swipes": ["dropped", "kept"], "swipe_id": 1}),
        ),
    )
    rows = await chat.rows(Message)
    assert [row.text for row in rows] == [*SAID, "kept"]
    assert [(row.speaker, row.role) for row in rows[:2]] == [
        ("Mira", "companion"),
        ("Ana", "person"),
    ]
    assert rows[0].at == datetime(2023, 6, 19, 14, 20, tzinfo=UTC)
    assert rows[-1].at == rows[-2].at
    assert "left out: 1" in report
    assert "no readable date" in report
    assert "Biscuit" in (await chat.say("/memory")).text


def zipped(name, text):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return packed.getvalue()


async def test_the_same_chat_adds_nothing_however_it_was_saved(chat):
    text = tavern(*CHAT)
    bring(chat, text)
    before = everything(chat.store)
    for saved in (
        text,
        "\ufeff" + text.replace("\n", "\r\n\r\n"),
        text.encode("utf-16"),
        text.replace('"mes"', '"MES"').replace("true", '"true"'),
        tavern(*CHAT, header=False),
        tavern(*((name, None, said) for name, _, said in CHAT)),
        json.dumps([json.loads(line) for line in text.splitlines()], indent=2),
        zipped("chat.JSONL", text),
    ):
        assert "New messages: 0" in bring(chat, saved)
    assert everything(chat.store) == before


async def test_a_longer_export_adds_only_its_end_even_after_a_change_of_zone(chat):
    bring(chat, tavern(*CHAT[:4]))
    await chat.say("/timezone America/New_York")
    bring(chat, tavern(*CHAT, ("Ana", "June 21, 2023 2:22pm", "ok")))
    assert texts(chat.store) == [*SAID, "ok"]


async def test_an_old_history_goes_before_the_recent_chat(database_url, open_chat, model):
    chat = await open_chat(**model.settings, reader="local", database_url=database_url)
    await chat.say("I live in Leeds")
    await chat.say("the boiler broke today")
    start = datetime(2023, 1, 1, tzinfo=UTC)
    old = [
        (("Ana", "Mira")[n % 2], str(start + timedelta(hours=n)), f"line {n}") for n in range(600)
    ]
    bring(chat, tavern(("Ana", str(start), "I live in Lisbon"), *old))

    await chat.say("what a day")
    prompt = [message["content"] for message in model.prompts[-1]]
    assert "the boiler broke today" in prompt[-3]
    assert "line 500" not in str(prompt)
    memory = (await chat.say("/memory")).text
    assert "Leeds" in memory
    assert "Lisbon" not in memory
    for _ in range(3):
        await chat.say("/undo")
    assert texts(chat.store)[-1] == "line 599"
    assert "Lisbon" in (await chat.say("/memory")).text


def message(sender, text, minute=0, **more):
    number = {"Ana": 1, "Ben": 2, "Chen": 3}[sender]
    when = {"date": "2023-06-19T09:00:00", "date_unixtime": str(1687155600 + 60 * minute)}
    return {
        "type": "message",
        "from": sender,
        "from_id": f"user{number}",
        "text": text,
        **when,
        **more,
    }


WITH_BEN = {
    "name": "Ben",
    "type": "personal_chat",
    "id": 2,
    "messages": [
        {"type": "service", "action": "phone_call", "actor": "Ben", "text": ""},
        message("Ben", "I live in Oslo"),
        message("Ana", ["see ", {"type": "bold", "text": "this"}, "!"], 1),
        message("Ana", "", 2, photo="photos/1.jpg"),
        message("Ana", "I live in Paris", 3, forwarded_from="Chen"),
    ],
}
CLUB = {
    "name": "Club",
    "type": "private_supergroup",
    "id": 9,
    "messages": [message(name, f"{name} here", 9) for name in ("Ben", "Chen", "Ana")],
}
ACCOUNT = {"personal_information": {"user_id": 1}, "chats": {"list": [WITH_BEN, CLUB]}}


@pytest.mark.parametrize("export", [WITH_BEN, ACCOUNT])
async def test_in_a_telegram_export_the_person_is_whoever_made_it(export, model, model_chat):
    report = bring(model_chat, export)
    rows = await model_chat.rows(Message)
    assert [(row.speaker, row.role, row.text) for row in rows] == [
        ("Ben", "companion", "I live in Oslo"),
        ("Ana", "person", "see this!"),
        ("Ana", "person", "[forwarded] I live in Paris"),
    ]
    assert rows[0].at == datetime(2023, 6, 19, 6, 20, tzinfo=UTC)
    assert "The person is Ana" in report
    assert everything(model_chat.store)["fact"] == []
    await model_chat.say("hello")
    assert {"role": "assistant", "content": "I live in Oslo"} not in model.prompts[-1]


async def test_a_group_needs_to_be_told_who_the_person_is(chat):
    with pytest.raises(LingerError, match="--me: Ben, Chen, Ana"):
        bring(chat, CLUB)
    with pytest.raises(LingerError, match="--chat one of: Ben, Club"):
        bring(chat, ACCOUNT, chat="Pub")
    bring(chat, ACCOUNT, chat="club", me="chen")
    assert [row.text for row in await chat.rows(Message) if row.role == "person"] == ["Chen here"]


async def test_importing_for_an_account_does_not_let_it_in(chat):
    bring(chat, WITH_BEN, user="Telegram:1")
    bring(chat, WITH_BEN, user="discord:77")
    accounts = [(a.platform, a.user, a.invited, a.admin) for a in await chat.rows(Account)]
    assert accounts == [("telegram", "1", False, False), ("discord", "77", False, False)]
    with pytest.raises(LingerError, match="telegram:12345"):
        bring(chat, WITH_BEN, user="telegram:@ana")


async def test_a_bad_file_is_refused_by_its_cause_and_stores_nothing(chat, monkeypatch):
    monkeypatch.setattr(files, "LARGEST", 300_000)
    for content, cause in (
        ("", "empty"),
        (tavern(), "no messages"),
        (tavern(*CHAT)[:-20], "Line 6 isn't JSON"),
        ("[" * 200_000, "nested too deeply"),
        ('{"hello": 1}', "isn't a chat history"),
        ('{"spec": "chara_card_v2"}', "persona import"),
        ("<!DOCTYPE html>", "instead of HTML"),
        (b"\x89PNG\r\n\x1a\n\xff", "isn't UTF-8"),
        (" " * 300_001, "more than"),
        (zipped("a.json", " " * 300_001), "more than"),
        (zipped("a.json", "{}")[:-9], "damaged"),
    ):
        with pytest.raises(LingerError, match=cause):
            bring(chat, content)
    assert await chat.rows(Account) == []


NAMES = """mes name is_user send_date swipes swipe_id extra create_date messages chats list type id
from from_id text date date_unixtime personal_information user_id"""
FIELDS = st.sampled_from(NAMES.split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0123456789-:/ @hmTZ+年a"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner, max_size=6),
    max_leaves=12,
)


@given(st.lists(st.dictionaries(FIELDS, VALUES, max_size=8), min_size=1, max_size=3))
def test_any_json_is_read_or_refused(objects):
    try:
        lines = sillytavern.read(objects, UTC, NOW, None).lines
        lines += telegram_desktop.read([{"messages": objects}], UTC, NOW, user="me").lines
        lines += telegram_desktop.read(objects, UTC, NOW, user="me").lines
    except LingerError:
        return
    assert all(line.text and line.at.tzinfo for line in lines)


def test_a_time_with_an_endless_hour_is_no_time():
    assert read_times(["9" * 40 + "h"], UTC) == ([None], [])
