import pytest
from sqlalchemy import delete

from bot.cli.dashboard import tune
from core.features.analytics.experiments import read_experiments
from core.features.analytics.results import results
from core.store.tables.analytics import Enrolment, Tuning
from core.values import LingerError
from tests.support.cli import linger
from tests.support.postgres import database_url, postgres_url  # noqa: F401

GUIDANCE = "Name the one detail that hurts most."
FILE = f"""
[gentler]
route = "warm_comfort"
days = 1
variants.detail.guidance = "{GUIDANCE}"

[chatty]
route = "light_companion"
variants.one.ask = true
variants.two.ask = true
"""
LOW, BETTER = "I feel a bit sad today", "I feel really happy now"


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "experiments.toml"
    path.write_text(FILE)
    return path


def result_of(chat, file):
    return results(chat.store, read_experiments(file)[0], chat.now)


async def someone_in(chat, variant, text):
    for user in (f"p{n}" for n in range(40)):
        if (await chat.say(text, user=user)).variant == variant:
            return user
    raise AssertionError(f"nobody got {variant}")


async def test_a_variant_reaches_the_model_and_its_person_keeps_it(model, open_chat, file):
    chat = await open_chat(**model.settings, reader="local", experiments=file)
    user = await someone_in(chat, "gentler/detail", LOW)
    assert GUIDANCE in str(model.prompts[-1])
    await chat.restart()
    assert (await chat.say(LOW, user=user)).variant == "gentler/detail"
    await someone_in(chat, "gentler/control", LOW)
    assert GUIDANCE not in str(model.prompts[-1])


async def test_safety_goodbyes_groups_and_minors_are_left_alone(open_chat, file):
    chat = await open_chat(experiments=file)
    user = await someone_in(chat, "chatty/one", "the bus was empty today")
    goodbye = await chat.say("good night, bye", user=user)
    assert goodbye.variant is None and not goodbye.directive.ask
    assert (await chat.say("the bus was empty", user=user, group="club")).variant is None
    assert (await chat.say("I want to kill myself", user=user)).variant is None
    assert (await chat.say(LOW, user=user)).variant is None
    await chat.say(LOW, user="young")
    await chat.say("I am 15 years old", user="young")
    assert not any(arm.enrolled for arm in result_of(chat, file).arms)
    assert (await chat.say(LOW, user="young")).variant is None


async def test_people_count_once_when_their_days_are_over_and_leave_when_erased(
    database_url,  # noqa: F811
    open_chat,
    file,
):
    chat = await open_chat(experiments=file, database_url=database_url)
    for user in ("ana", "bo", "cy", "di"):
        for text in (LOW, BETTER, LOW, BETTER):
            await chat.say(text, user=user)

    def tally():
        arms = result_of(chat, file).arms
        return sum(arm.enrolled for arm in arms), sum(arm.people for arm in arms)

    assert tally() == (4, 0)
    await chat.wait(hours=26)
    assert tally() == (4, 4)
    assert all(arm.score > 0 for arm in result_of(chat, file).arms if arm.people)

    await chat.say("/reset confirm", user="ana")
    await chat.say("/forget everything confirm", user="bo")
    assert tally() == (2, 2)
    for _ in range(3):
        await chat.say("/undo", user="cy")
    assert tally() == (2, 1)  # Nothing is left of what followed their first turn.
    await chat.say("/undo", user="cy")
    assert len({row.person_id for row in await chat.rows(Enrolment)}) == 1


async def test_a_broken_edit_leaves_the_running_experiments_as_they_were(open_chat, file):
    chat = await open_chat(experiments=file)
    file.write_text("[oops")
    await chat.wait(minutes=5)
    await chat.engine.upkeep()
    assert (await chat.say(LOW)).variant.startswith("gentler/")


async def test_a_planted_effect_is_found_applied_and_rolled_back(
    open_chat, file, monkeypatch, capsys
):
    chat = await open_chat(experiments=file)
    monkeypatch.setattr("bot.settings.load_settings", lambda: chat.services.config)
    controls = []
    for user in (f"p{n}" for n in range(84)):
        helped = (await chat.say(LOW, user=user)).variant == "gentler/detail"
        await chat.say(BETTER if helped else LOW, user=user)
        controls += [user] * (not helped)
    await chat.wait(hours=26)
    await chat.say("/help")
    await chat.say("good night")
    await chat.engine.upkeep()
    assert result_of(chat, file).winner == "detail"
    assert await chat.rows(Tuning) == []  # The operator hasn't allowed it.

    with pytest.raises(LingerError, match="chatty can't be applied: it has no winner"):
        tune(apply="chatty")
    assert "gentler (warm_comfort): detail won and can be applied" in capsys.readouterr().out
    tune(apply="gentler")
    assert [(row.variant, row.automatic) for row in await chat.rows(Tuning)] == [("detail", False)]
    await chat.store.run(lambda session: session.exec(delete(Tuning)))

    await chat.restart(auto_tune=True)
    tuned = await chat.say(LOW, user=controls[0])
    assert (tuned.route.guidance, tuned.variant) == (GUIDANCE, None)

    tune(rollback="gentler")
    assert "detail was rolled back" in capsys.readouterr().out
    await chat.wait(days=8)
    await chat.engine.upkeep()
    assert (await chat.say(LOW, user=controls[1])).route.guidance != GUIDANCE
    (row,) = await chat.rows(Tuning)
    assert row.automatic and row.rolled_back_at


def test_rolling_back_what_was_never_applied_says_so(tmp_path, file):
    done = linger(tmp_path, "tune", "--rollback", "gentler", experiments=file)
    assert done.returncode == 1
    assert done.stderr == "linger: No change from 'gentler' is in force. In force: none.\n"
