from datetime import datetime, timedelta
from random import Random

import pytest

from core.history import Line
from core.persona.budget import tokens
from core.persona.cards.card import read_card
from core.persona.definition import packaged
from core.persona.macros import Moment, expand
from core.persona.prompt import describe, examples, left_out
from tests.support.cards import card, entry, lore


def with_book(*entries, **book):
    return read_card(card(character_book={"entries": list(entries), **book})).persona


@pytest.mark.parametrize(
    ("key", "message", "fires"),
    [
        ("灯塔", "我们去灯塔吧", True),
        ("灯塔", "我們去燈塔吧", True),
        ("art", "let's start", False),
        ("art", "start with ART.", True),
        ("art", "我喜欢art课", True),
        ("c++", "I write C++ daily", True),
        ("a.t", "ant", False),
        ("/la(mp|ntern)s?/i", "LANTERNS", True),
        ("/lamp/", "LAMP", False),
        ("/(/", "(", False),
        ("/(a|aa)+$/", "a" * 200 + "!", False),
        ("/((a{999}){999}){999}/", "a", False),
        (f"/{'(' * 12}a{')+' * 12}/", "a", False),
        (f"/{'(' * 12}a{'){1,}' * 12}/", "a", False),
        (r"/(\d{3}-)+\d{3}-\d{4}/", "555-867-5309", True),
        ("/(?R)/", "a", False),
    ],
)
def test_keys(key, message, fires):
    persona = with_book(entry([key], "Found.", use_regex=True))
    assert bool(lore(persona, [message], "Ana")) is fires


def test_case_secondary_keys_and_switches():
    persona = with_book(
        entry(["May"], "The sister.", case_sensitive=True),
        entry(["boat"], "The wreck.", selective=True, secondary_keys=["night"], use_regex=True),
        entry(["boat"], "Disabled.", enabled=False),
        entry(["oar"], "@@depth 2\nAsh wood.", secondary_keys=["never"]),
    )
    assert lore(persona, ["I may take the boat"], "Ana") == ""
    assert lore(persona, ["May's boat and oar", "at night"], "Ana") == (
        "Ash wood.\nThe sister.\nThe wreck."
    )


def test_depth_order_budget_and_recursion():
    entries = (
        entry(["lamp"], "It burns whale oil.", insertion_order=2, priority=9),
        entry(["oil"], "It comes by boat.", insertion_order=1, priority=1),
    )
    assert lore(with_book(*entries, scan_depth=1), ["lamp", "hello"], "Ana") == ""
    assert lore(with_book(*entries), ["lamp lamp"], "Ana") == "It burns whale oil."
    both = lore(with_book(*entries, recursive_scanning=True), ["lamp"], "Ana")
    assert both == "It comes by boat.\nIt burns whale oil."
    assert lore(with_book(*entries, token_budget=7), ["lamp oil"], "Ana") == "It burns whale oil."


def test_constant_entries_sit_in_the_unchanging_part():
    persona = with_book(
        entry([], "Before.", constant=True, position="before_char"),
        entry([], "After {{pick:a,b,c,d,e,f}}.", constant=True, position="after_char"),
    )
    described = describe(persona, "en", "Ana")
    assert described.startswith("Before.\nYou are Maren.")
    assert described.splitlines()[-1].startswith("After")
    assert {describe(persona, "en", "Ana") for _ in range(10)} == {described}
    assert lore(persona, ["anything"], "Ana") == ""


def test_a_vast_card_stays_within_its_budgets():
    long = "The sea is wide. " * 5000
    book = {"entries": [entry(["sea"], long), entry([], long, constant=True)]}
    dialogue = "{{user}}: Hello there.\n{{char}}: Hello yourself.\n" * 500
    fields = {"description": long, "post_history_instructions": long, "mes_example": dialogue}
    persona = read_card(card(**fields, character_book=book)).persona
    described = describe(persona, "en", "Ana", budget=1500)
    assert 1200 < tokens(described) <= 1500
    assert "Calm, kind and curious." in described and "out of the storm" in described
    assert 500 < tokens(lore(persona, ["sea"], "Ana", budget=600)) <= 610
    shown = examples(persona, "en", "Ana", budget=400)
    assert 200 < sum(tokens(line.text) for line in shown) <= 400
    notes = " ".join(note("en") for note in left_out(persona, 4500))
    assert all(part in notes for part in ("description", "constant", "closing", "mes_example"))
    assert "scenario" not in notes and not left_out(persona, 400_000)


@pytest.mark.parametrize(
    ("text", "possible"),
    [
        ("{{Char}} <BOT> <char> {{USER}} <user>", {"Wick Wick Wick Ana Ana"}),
        ("{{random:a,b\\,c}}", {"a", "b,c"}),
        ("{{random::{{user}}::b}}", {"Ana", "b"}),
        ("{{roll:d3}}", {"1", "2", "3"}),
        ("{{roll 2d2+10}}", {"12", "13", "14"}),
        ("{{random::{{roll:1}}::x}}", {"1", "x"}),
        ("a\n\n{{trim}}\nb{{newline}}c", {"ab\nc"}),
        ("{{reverse:abc}}", {"cba"}),
        ("a{{// x}}{{comment: y}}{{hidden_key:z}}b", {"ab"}),
        ("{{unknown}} {0} {user.__class__}", {"{{unknown}} {0} {user.__class__}"}),
    ],
)
def test_macros(text, possible):
    seen = {expand(text, packaged("wick"), "en", "Ana", Random(seed)) for seed in range(30)}
    assert seen == possible


def test_pick_is_stable_and_a_name_is_only_text():
    wick = packaged("wick")
    assert len({expand("{{pick:a,b,c}}", wick, "en", "Ana", Random(n)) for n in range(20)}) == 1
    assert expand("{{user}}", wick, "en", "\\1 {{roll:6}}\nx") == "\\1 roll:6 x"


NOW = datetime.fromisoformat("2027-03-10T14:05:00+08:00")


def fires(persona, *texts, seed=0):
    return lore(persona, texts, "Ana", moment=Moment(NOW, Random(seed)))


def with_entry(content="Found.", keys=("boat",), **extensions):
    return with_book(entry(list(keys), content, extensions=extensions))


@pytest.mark.parametrize(
    ("logic", "with_none_one_or_both"),
    [(0, [0, 1, 1]), (1, [1, 1, 0]), (2, [1, 0, 0]), (3, [0, 0, 1])],
)
def test_secondary_key_logic(logic, with_none_one_or_both):
    secondary = {"selective": True, "secondary_keys": ["night", "fog"]}
    persona = with_book(entry(["boat"], "X", **secondary, extensions={"selectiveLogic": logic}))
    texts = ("boat", "boat at night", "boat in night fog")
    assert [len(fires(persona, text)) for text in texts] == with_none_one_or_both
    assert not fires(persona, "night fog")


@pytest.mark.parametrize(
    ("persona", "yes", "no"),
    [
        (with_entry(match_whole_words=False), ["lifeboats"], ["oar"]),
        (with_entry(case_sensitive=True), ["boat"], ["Boat"]),
        (with_entry(scan_depth=1), ["a", "boat"], ["boat", "a"]),
        (with_entry(scan_depth=1, sticky=2), ["boat", "a", "b"], ["boat", "a", "b", "c"]),
        (with_entry(delay=3), ["a", "b", "boat"], ["a", "boat"]),
        (with_entry(keys=["{{user}}"]), ["I'm Ana"], ["I'm Ben"]),
        (with_entry("@@exclude_keys fog, ice\nFound."), ["boat"], ["boat in ice"]),
        (with_entry("@@additional_keys fog\nFound."), ["boat in fog"], ["boat"]),
        (with_entry("@@odd\n@@@scan_depth 1\nFound."), ["boat"], ["boat", "a"]),
        (with_entry("@@activate_only_after 2\nFound."), ["a", "b", "boat"], ["a", "boat"]),
    ],
)
def test_an_entrys_own_settings(persona, yes, no):
    assert (fires(persona, *yes), fires(persona, *no)) == ("Found.", "")


def test_chance_and_groups():
    rare = with_entry(probability=25, useProbability=True)
    assert 30 < sum(bool(fires(rare, "boat", seed=n)) for n in range(200)) < 70
    assert fires(with_entry(probability=0, useProbability=False), "boat")
    weather = with_book(
        entry([], "Rain.", constant=True, extensions={"group": "sky", "group_weight": 300}),
        entry([], "Sun.", constant=True, extensions={"group": "sky"}),
        entry(["fog"], "Fog.", extensions={"group": "sky", "group_override": True}),
    )
    drawn = [fires(weather, "hello", seed=n) for n in range(200)]
    assert set(drawn) == {"Rain.", "Sun."} and 130 < drawn.count("Rain.") < 170
    assert fires(weather, "fog") == "Fog."


def test_recursion_switches():
    persona = with_book(
        entry([], "The sea is near. {{hidden_key:gull}}", constant=True),
        entry(["gull"], "Gulls steal oil.", extensions={"prevent_recursion": True}),
        entry(["oil"], "Oil."),
        entry(["sea"], "Salt.", extensions={"exclude_recursion": True}),
        entry(["tide"], "Tide.", extensions={"delay_until_recursion": True}),
        recursive_scanning=True,
    )
    assert fires(persona, "hello") == "Gulls steal oil."


def test_what_changes_stays_out_of_the_unchanging_part():
    book = {
        "entries": [
            entry([], "Roll: {{roll:d1000}}", constant=True),
            entry([], "Deep.", constant=True, extensions={"position": "4.0"}),
        ]
    }
    persona = read_card(
        card(
            scenario="It is {{time}} on {{weekday}}.",
            post_history_instructions="Be brief.",
            extensions={"depth_prompt": {"prompt": "{{char}} limps.", "depth": 4}},
            character_book=book,
        )
    ).persona
    assert describe(persona, "en", "Ana").endswith("It is [time] on [weekday].")
    deep, limp, time, weekday, roll, last = fires(persona, "hello").splitlines()
    assert (time, weekday) == ("[time] is now 14:05.", "[weekday] is now Wednesday.")
    assert [deep, limp, last] == ["Deep.", "Maren limps.", "Be brief."]
    assert roll not in fires(persona, "hello", seed=1)


def test_macros_of_the_moment():
    chat = [Line("person", "a", NOW - timedelta(hours=3)), Line("person", "{{char}}", NOW)]
    text = "{{date}}|{{isodate}}|{{time_UTC-1}}|{{idle_duration}}|{{lastUserMessage}}"
    filled = expand(text, packaged("wick"), "zh", "Ana", moment=Moment(NOW, Random(0), chat))
    assert filled == "2027年3月10日|2027-03-10|05:05|3 hours|“((char))”"


def test_whatever_is_not_honoured_is_named():
    odd = entry(["a"], "@@role user\n{{getvar::hp}}", extensions={"cooldown": 3, "sticky": 0})
    read = read_card(card(character_book={"entries": [odd]}, mes_example="Just prose."))
    named = " ".join(warning("en") for warning in read.warnings)
    assert all(each in named for each in ("@@role", "{{getvar}}", "cooldown", "mes_example"))
    assert not read_card(card(character_book={"entries": [entry(["a"], "{{time}}")]})).warnings


@pytest.mark.parametrize(
    ("role", "named"), [(0, False), ("system", False), (None, False), (2, True), ("user", True)]
)
def test_a_role_in_the_chat_is_named(role, named):
    book = {"entries": [entry(["a"], "A.", extensions={"position": 4, "role": role})]}
    note = {"depth_prompt": {"prompt": "Limp.", "role": role}}
    for fields in ({"character_book": book}, {"extensions": note}):
        assert any("role" in each("en") for each in read_card(card(**fields)).warnings) is named
