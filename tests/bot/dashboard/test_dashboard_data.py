import csv
import io
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import update
from sqlmodel import select

from bot.dashboard.conversations import trend
from bot.dashboard.spreadsheet import as_csv
from core.features.analytics import counting, digests
from core.store.record import Recalled
from core.store.tables import Audit, Turn
from core.store.tables.analytics import Digest
from tests.support.dashboard import dashboard_of
from tests.support.postgres import database_url, postgres_url  # noqa: F401

SAD, HAPPY, QUARREL = "I feel a bit sad today", "I feel so happy now", "You never listen to me!"


def rows_of(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.fixture
async def either(database_url, open_chat):  # noqa: F811
    """A companion on each of the two databases."""
    return await open_chat(database_url=database_url)


async def test_the_list_and_the_panel_show_a_conversation_as_it_stands(either):
    chat = either
    await chat.say("/checkins on", user="ana")
    await chat.say("hello", user="小明", group="club")
    await chat.wait(minutes=1)
    await chat.say(HAPPY, user="ana")
    quarrel = await chat.say(QUARREL, user="ana")
    with dashboard_of(chat) as dashboard:
        ana, club = dashboard.get("conversations")["conversations"]
        panel = dashboard.get(f"conversations/{ana['id']}", limit=1)
        (turn,) = panel["turns"]
        (earlier,) = dashboard.get(f"conversations/{ana['id']}", before=turn["id"])["turns"]
        assert dashboard.get("conversations", name="AN")["total"] == 1
        assert dashboard.get("conversations", name="小明")["conversations"] == [club]
        assert dashboard.get("conversations", platform="discord")["total"] == 0
        assert dashboard.get(f"conversations/{club['id']}")["next_checkin"] is None

        await chat.say("/reset confirm", user="ana")
        assert [each["name"] for each in dashboard.get("conversations")["conversations"]] == [
            "#club"
        ]

    assert (ana["name"], ana["mood"]["state"], club["group"]) == ("ana", "angry", True)
    assert (ana["chip"]["emotion"], ana["chip"]["trend"]) == (quarrel.emotion.primary, "sinking")
    assert (panel["stage"], panel["ledger"][0]["kind"]) == ("repair", "conflict")
    assert panel["next_checkin"]["held_by"] == "idle" and panel["next_checkin"]["at"]
    assert [entry["action"] for entry in panel["audit"]] == ["inferred"] * 2
    assert panel["earlier"] and earlier["record"]["emotion"]["primary"] == "happy"
    assert turn["record"]["route"]["rule"] == quarrel.route.rule
    assert turn["record"]["timings_ms"] == quarrel.timings_ms


@pytest.mark.parametrize("group", [None, "club"])
async def test_a_crisis_or_an_emergency_stays_in_the_chip_until_they_write_another_day(chat, group):
    def chips():
        rows = dashboard.get("conversations")["conversations"]
        return [(c["chip"]["emotion"], (c["chip"]["alert"] or {}).get("kind")) for c in rows]

    grave = {"crisis": "I want to kill myself", "emergency": "my dad collapsed and isn't breathing"}
    with dashboard_of(chat) as dashboard:
        for kind, words in grave.items():
            await chat.say(HAPPY, group=group)
            assert chips() == [("happy", None)]
            await chat.wait(minutes=1)
            await chat.say(words, group=group)
            await chat.wait(days=2)
            assert chips() == [("neutral", kind)]

        await chat.say(grave["crisis"], group=group)
        await chat.wait(minutes=1)
        await chat.say("/reset confirm", group=group)
        await chat.say(HAPPY, group=group)
        assert chips() == [("happy", None)]


async def test_a_crisis_in_a_group_shows_on_their_own_conversation_for_a_while(chat):
    await chat.say(HAPPY)
    await chat.wait(minutes=1)
    await chat.say("I want to kill myself", group="club")
    with dashboard_of(chat) as dashboard:
        for shows in (True, False):
            _, own = dashboard.get("conversations")["conversations"]
            assert bool(own["chip"]["alert"]) == shows
            await chat.wait(days=1)


async def test_a_correction_by_hand_shows_in_the_chip(chat):
    await chat.say(SAD)
    await chat.say("/mood correct tired 0.4")
    with dashboard_of(chat) as dashboard:
        assert dashboard.get("conversations")["conversations"][0]["chip"]["emotion"] == "tired"


@pytest.mark.parametrize(
    ("feelings", "expected"),
    [([], "steady"), ([-0.6, -0.6, -0.2], "lifting"), ([0.6, 0], "steady"), ([0, -0.4], "sinking")],
)
def test_trend(feelings, expected):
    assert trend(feelings) == expected


async def test_no_words_leave_unless_the_operator_turns_them_on(model, model_chat):
    chat = model_chat
    model.replies.append("Oh, zqreply.")
    await chat.say("/checkins on")
    await chat.say("I'm so sad, my zqmessage interview is tomorrow at 3pm")
    await chat.say("/ledger add milestone zqledger")

    def plant(session):
        turn = session.exec(select(Turn).where(Turn.kind == "reply")).one()
        record = turn.record
        words = {
            "emotion": {"cue": "zqcue", "secondary": ("zqsecondary",)},
            "route": {"guidance": "zqroute"},
            "directive": {"guidance": ("zqguidance",), "pet_name": "zqpet"},
        }
        parts = {name: getattr(record, name).model_copy(update=words[name]) for name in words}
        recalled = (Recalled(kind="fact", text="zqrecalled", at=turn.at),)
        turn.record = record.model_copy(update=parts | {"recalled": recalled, "heard": "zqheard"})
        detail = {"reason": "zqaudit", "more": ["zqaudit"], "primary": "zqaudit"}
        session.add(Audit(conversation_id=1, at=turn.at, source="tool", action="x", detail=detail))

    await chat.store.run(plant)

    def everything(**settings):
        with dashboard_of(chat, **settings) as dashboard:
            paths = dashboard.client.get("/openapi.json").json()["paths"]
            asked = [p.replace("{conversation_id}", "1") for p in paths if "get" in paths[p]]
            return "".join(dashboard.client.get(path).raise_for_status().text for path in asked)

    hidden, shown = everything(), everything(dashboard_text=True)
    assert "zq" not in hidden and "interview" not in hidden and "warm_comfort" in hidden
    kinds = "reply message ledger cue secondary route guidance pet recalled heard audit"
    assert [kind for kind in kinds.split() if f"zq{kind}" not in shown] == []


async def test_analytics_count_what_happened_and_what_followed(either):
    chat = either
    sad, happy = await chat.say(SAD, user="ana"), await chat.say(HAPPY, user="ana")
    await chat.say(SAD, user="bo")
    await chat.say("the bus was empty", user="cy")
    await chat.say(QUARREL, user="cy")
    await chat.say("I want to kill myself", user="di")
    await chat.store.run(lambda s: s.exec(update(Turn).where(Turn.id == 1).values(rating=1)))
    with dashboard_of(chat) as dashboard:
        found = dashboard.get("analytics", period="24h")
        assert dashboard.get("analytics", persona="wick", platform="terminal")["routes"]
        assert dashboard.get("analytics", persona="other")["totals"]["replies"] == 0
        assert dashboard.get("analytics", platform="discord")["conversations"] == 0
        exported = rows_of(dashboard.client.get("/api/v1/analytics.csv").content)

    routes = {each["route"]: each for each in found["routes"]}
    assert (found["totals"]["replies"], found["conversations"], found["referrals"]) == (6, 4, 1)
    assert found["emotions"]["sad"] == 2 and found["authors"] == {"persona": 5, "fixed": 1}
    assert [point["replies"] for point in found["series"]] == [0] * 23 + [6]
    assert routes["warm_comfort"] == {
        "route": "warm_comfort",
        "replies": 2,
        "carried_on": 0.5,
        "repaired": 0,
        "shift": pytest.approx(sad.emotion.intensity + happy.emotion.intensity),
        "liked": 1,
        "disliked": 0,
    }
    assert routes["light_companion"]["repaired"] == 0.5
    assert ["routes", "warm_comfort", "carried_on", "0.5"] in exported


async def test_tokens_cost_latency_and_fallbacks(model, model_chat):
    answer = await model_chat.say(SAD)
    model.status = 400
    await model_chat.say(HAPPY)
    with dashboard_of(model_chat, token_prices="2, 10") as dashboard:
        found = dashboard.get("analytics")
    usage, totals = answer.usage, found["totals"]
    assert totals["cost"] == pytest.approx(
        (2 * usage.input_tokens + 10 * usage.output_tokens) / 1e6
    )
    assert found["fallbacks"] == {"model_refused": 1} and totals["cost"] > 0
    slowest = max(turn.latency_ms for turn in await model_chat.rows(Turn))
    assert totals["latency_p95_ms"] == pytest.approx(slowest, rel=0.03, abs=1)


async def test_a_check_in_counts_as_answered_hours_later(either):
    chat = either
    await chat.say("/checkins on")
    await chat.say("hello")
    while not any(thing.kind == "checkin" for thing in await chat.wait(hours=2)):
        assert chat.now - chat.log[0].at < timedelta(days=20)
    with dashboard_of(chat) as dashboard:
        before = dashboard.get("analytics")["totals"]
        await chat.wait(hours=3)
        await chat.say("all fine here")
        after = dashboard.get("analytics")["totals"]
    assert (before["checkins"], before["checkins_answered"], after["checkins_answered"]) == (
        1,
        0,
        1,
    )


async def test_stored_days_are_reused_until_a_turn_is_rated_or_erased(either, monkeypatch):
    chat, counted, count = either, [], counting.count
    for user in ("ana", "bo", "cy"):
        await chat.say(SAD, user=user)
        await chat.say(HAPPY, user=user)
        await chat.wait(days=3)
        await chat.engine.upkeep()
    assert len(await chat.rows(Digest)) == 3
    await chat.say("hello", user="di")
    monkeypatch.setattr(counting, "count", lambda s, span: counted.append(span) or count(s, span))

    with dashboard_of(chat) as dashboard:

        def totals():
            found = dashboard.get("analytics", period="all")["totals"]
            return found["replies"], found["disliked"]

        assert totals() == totals() == (7, 0)
        assert [span.end - span.start for span in counted] == [timedelta(hours=1)]
        await chat.store.run(lambda s: s.exec(update(Turn).where(Turn.id == 1).values(rating=-1)))
        assert totals() == (7, 1)
        await chat.say("/undo", user="bo")
        assert totals() == (6, 1)
        await chat.say("/forget everything confirm", user="ana")
        assert totals() == (4, 0)

        monkeypatch.setattr(digests, "AT_ONCE", 0)  # as if the day were too large to wait for
        await chat.say("/undo", user="cy")
        exported = rows_of(dashboard.client.get("/api/v1/analytics.csv").content)
        assert ["totals", "", "replies", "3"] in exported


async def test_names_and_messages_stay_text_in_a_spreadsheet(chat):
    name, text = '=SUM(1,2);"x"', "+1+1\n@two, 二"
    await chat.say(text, user=name)
    with dashboard_of(chat, dashboard_text=True) as dashboard:
        listed = rows_of(dashboard.client.get("/api/v1/conversations.csv").content)
        turns = rows_of(dashboard.client.get("/api/v1/conversations/1/turns.csv").content)
    assert dict(zip(*listed, strict=True))["name"] == f"'{name}"
    assert dict(zip(*turns, strict=True))["person"] == f"'{text}"


@given(st.text("=+-@＝ \t\r\n\u200b\"',;a二", max_size=8))
def test_no_cell_begins_as_a_formula_and_numbers_stay_numbers(text):
    ((cell, number),) = rows_of(as_csv([(text, -0.5)]))
    assert cell in (text, f"'{text}") and number == "-0.5"
    assert not cell.lstrip(" \t\r\n\u200b").startswith(tuple("=+-@＝"))
