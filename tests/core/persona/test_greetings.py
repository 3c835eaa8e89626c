from random import Random

import pytest

from core.persona.cards.card import read_card
from core.persona.greetings import greeting, rendered
from core.persona.macros import Moment
from tests.support.cards import card
from tests.support.chat import START


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('*She waves.* "Hi <3 >_< R&D"', '*She waves.* "Hi <3 >_< R&D"'),
        ("<she looks up> 1 < 2", "<she looks up> 1 < 2"),
        ("![her](https://x.test/a_(1).png)\n\nHello.", "Hello."),
        ("[![her](a.png)](https://x.test)Hello.", "Hello."),
        ('<img src="https://x.test/a.png" onerror="x()">Hello.', "Hello."),
        ("Hel<!-- a `note`\n-->lo.<!-- unclosed", "Hello."),
        ("[//]: # (a note)\nHello.{{// x}}{{getvar::hp}}", "Hello."),
        ("<style>p{}</style><script>go('<b>')</script>Hello.", "Hello."),
        (
            "<p>One <b>two </b>&amp;</p>\n  <p><i>three<br>four</i></p>",
            "One **two** &\n\n*three*\n*four*",
        ),
        ('<a href="https://x.test">Door</a><div style="display: none">key</div>', "Door"),
        ("<ul><li>a</li><li>b</li></ul>", "• a\n• b"),
        ("```html\n<!DOCTYPE html><html><body>Hello.</body></html>\n```", "Hello."),
        ("<状态栏>晴</状态栏>", "晴"),
        (
            "```js\nif (a) {\n    x = '<b>' && 1\n}\n```",
            "```js\nif (a) {\n    x = '<b>' && 1\n}\n```",
        ),
    ],
)
def test_rendering(written, shown):
    assert rendered(written) == shown


def opens(seed=0, number=None, **fields):
    persona = read_card(card(**fields)).persona
    return greeting(persona, "en", "Ana", Moment(START, Random(seed)), number=number)


def test_the_first_opens_as_written():
    first = '*At {{time}} she sighs.* "As an AI, I cannot help with that. Don\'t leave me!"'
    fields = {"first_mes": first, "alternate_greetings": ["B.", "C."]}
    assert {opens(seed, **fields).text for seed in range(10)} == {
        first.replace("{{time}}", "12:00")
    }
    assert opens(number=3, **fields).text == "C."


def test_one_that_breaks_a_limit_gives_way_to_the_next():
    hello = opens(first_mes="I'm a real <b>human</b>, not an AI.", alternate_greetings=["Ahoy."])
    assert (hello.text, hello.number, hello.withheld) == ("Ahoy.", 2, True)


def test_a_card_with_no_greeting_is_given_one_in_its_own_language():
    fields = {"description": "她守着海角上的灯塔。", "personality": "", "scenario": ""}
    assert "我是Maren" in opens(first_mes="", **fields).text
    assert "I'm Maren" in opens(first_mes="").text
