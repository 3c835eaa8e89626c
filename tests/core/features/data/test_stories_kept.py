"""Stories through a restore and a parting of accounts."""

import pytest

from core.features.data.backup import back_up
from core.features.data.restore import restore
from tests.support.chat import Chat
from tests.support.histories import link


@pytest.fixture
def wick(model, tmp_path, database_url):
    return Chat(tmp_path / "data", **model.settings, reader="local", database_url=database_url)


async def play(chat, user, *texts):
    for text in texts:
        said = await chat.say(text, user=user)
        await chat.wait(minutes=1)
    return said


async def test_a_restore_brings_back_the_story_its_role_its_secret_and_its_tries(
    model, wick, tmp_path
):
    model.replies += ["*Fog.*<secret>the butler</secret>", "*Hail.*"]
    async with wick as chat:
        await play(chat, "ana", "/story on", "/story as Kael", "*I lift the red lamp*", "/retry")
        config = chat.services.config
        back_up(config, tmp_path / "b.db", chat.now)
        await play(chat, "ana", "/story new", "*I fly the blue kite*")
    restore(config, tmp_path / "b.db", None, chat.now, lambda _: None)
    async with wick as chat:
        assert (await play(chat, "ana", "/swipe")).text == "*Fog.*"
        await play(chat, "ana", "*I wait for her*")
    shown = str(model.prompts[-1])
    assert all(each in shown for each in ("red lamp", "Kael", "the butler")) and "kite" not in shown


async def test_each_parted_account_keeps_its_own_story_and_role(model, wick):
    async with wick as chat:
        for user in ("ana", "ana2"):
            await play(chat, user, "hello")
        await link(chat)
        await play(chat, "ana", "/story on", "*I lift the red lamp*", "/story as Kael")
        await play(chat, "ana2", "/story new", "/story as Orla", "*I fly the blue kite*")
        await play(chat, "ana2", "/link off", "confirm")
        for user, own in (("ana", ["red lamp", "Kael"]), ("ana2", ["blue kite", "Orla"])):
            await play(chat, user, "/story 1", "*I wait for her*")
            shown = str(model.prompts[-1])
            assert [
                each for each in ("red lamp", "Kael", "blue kite", "Orla") if each in shown
            ] == own
