"""Steering a story, through each platform's real library."""

from dataclasses import replace

import pytest

from bot.discord.adapter import Discord
from bot.discord.outgoing import NO_PREVIEWS
from bot.telegram.adapter import Telegram
from core.store.tables import Inbox
from tests.support.bot import texts
from tests.support.cards import as_json, card
from tests.support.chat_server import ANA, until
from tests.support.model_server import Dictation

RETRY, CONTINUE = "↻ Retry", "Continue ▸"


@pytest.fixture
def play(server, bot):
    async def play(act, *given):
        """The last message on Ana's screen, once all is answered."""
        before = len(bot.rows(Inbox))
        act(ANA, *given)
        await bot.settled(before + 1)
        return server.seen_in(server.private(ANA))[-1]

    return play


def send(server, **fields):
    return server.send_file, "maren.json", as_json(card(**fields)), "application/json"


async def test_a_greeting_is_rendered_leafed_through_and_never_fetched(server, play, model):
    trap = f"{model.url}/trap"
    first = f'*Rain.* ![a]({trap}.png)<script src="{trap}"></script>See {trap}'
    fields = {"first_mes": first, "alternate_greetings": [f"<img src={trap}>Or {trap}"]}
    fetched = model.pages = Watched()
    shown = await play(*send(server, **fields, assets=[{"uri": trap}]))
    assert shown.text.replace("*", "") == f"Rain. See {trap}"
    for _ in range(2):
        if server.name == "discord":
            assert shown.raw["flags"] & NO_PREVIEWS
        else:
            assert shown.raw["link_preview_options"] == {"is_disabled": True}
        if "2/2 ▶" in shown.buttons:
            assert await play(server.press, shown, "2/2 ▶") is shown
    assert (shown.text, fetched.asked) == (f"Or {trap}", [])


class Watched(dict):
    """A server's pages, which note the card's addresses that anyone asks for."""

    def __init__(self):
        self.asked = []

    def __contains__(self, path):
        self.asked += [path] * ("trap" in path)
        return False


async def test_a_scene_is_changed_in_place_and_an_old_button_does_nothing(server, bot, play, model):
    await play(*send(server))
    await play(server.say, "*I wring out my coat*")  # The notice that it is an AI follows this one.
    model.replies += ["She nods.", "She laughs.", "She frowns.", "The door bangs."]
    scene = await play(server.say, "*I sit by the stove*")
    for label, text in ((RETRY, "laughs"), (RETRY, "frowns"), ("◀ 2/3", "laughs")):
        assert await play(server.press, scene, label) is scene
        assert scene.text == bot.history("companion")[-1] == f"She {text}."
    await play(server.command, "/edit She sings.")
    assert (scene.text, list(scene.buttons)) == ("She sings.", ["◀ 3/4", RETRY, CONTINUE])

    assert (await play(server.press, scene, CONTINUE)).text == "The door bangs."
    assert model.prompts[-1][-2]["content"] == "She sings."
    assert "earlier message" in (await play(server.press, scene, RETRY)).text
    assert bot.history("companion")[-2:] == ["She sings.", "The door bangs."]


async def test_another_try_is_streamed_and_only_it_stays(server, bot, play, model, monkeypatch):
    for platform in (Telegram, Discord):
        monkeypatch.setattr(platform, "abilities", replace(platform.abilities, draft_interval=0.02))
    await play(*send(server))
    model.replies += ["She nods.", (dictation := Dictation()).response()]
    await play(server.say, "*I sit by the stove*")
    server.command(ANA, "/retry")
    dictation.say("The lamp goes out. Nobody")
    await until(lambda: "The lamp goes out." in (*server.drafts, *(s.text for s in server.sent)))
    dictation.say(" moves.")
    dictation.end()
    await until(lambda: "She nods." not in texts(server, server.private(ANA)))
    assert texts(server, server.private(ANA)).count("The lamp goes out. Nobody moves.") == 1


async def test_ordinary_chat_has_no_buttons(server, play):
    await play(server.say, "which film tonight?")
    await play(server.command, "/retry")
    assert not any(sent.buttons for sent in server.sent)


async def test_a_scene_past_the_limit_is_whole_through_every_try(server, play, model):
    def on_screen():
        return server.seen_in(server.private(ANA))[earlier:]

    await play(*send(server))
    await play(server.say, "*I wring out my coat*")
    earlier, server.unlimited = len(server.seen_in(server.private(ANA))), True
    long = "*" + " ".join(f"Wave {n} breaks over the rail 🌊." for n in range(150)) + "*"
    model.replies += [f"{long}\n<secret>the butler</secret>", "She nods."]
    for act, given, text in (
        (server.say, "*I look out to sea*", long),
        (server.command, "/retry", "She nods."),
        (server.command, "/swipe", long),
    ):
        await play(act, given)
        parts = [each for each in on_screen() if "Wave" in each.text or "nods" in each.text]
        assert " ".join(each.text.strip("*") for each in parts) == text.strip("*")
        assert [bool(each.buttons) for each in parts] == [False] * (len(parts) - 1) + [True]
        if server.name == "discord" and text == long:
            assert all(each.text[0] == each.text[-1] == "*" for each in parts)
    assert "butler" not in str([server.drafts, server.sent])
