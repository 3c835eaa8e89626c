"""What must hold for each kind of input. Beyond its asserts, only LingerError may come out."""

import contextlib
import io
import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, timedelta
from random import Random
from zoneinfo import ZoneInfo

from dotenv import dotenv_values
from pydantic import ValidationError

from bot import env_file
from bot.cli.labelled import load_labelled
from bot.scenes.script import read_scenes
from bot.script import read_script
from bot.settings import load_settings
from core.features.analytics.experiments import read_experiments
from core.features.checkins.quiet import QuietHours
from core.features.data.restore import restore
from core.features.data.times import read_times
from core.features.memory import keeping, query
from core.features.reminders.stored import Reminder
from core.history import Line
from core.language.catalogue import Language
from core.language.dates.describe import describe
from core.language.dates.resolve import Unclear
from core.language.dates.written import read_schedules
from core.language.narration import parts_of
from core.language.regions import parse_region
from core.language.text import clean, fold
from core.language.zones import parse_zone
from core.mood.step import advance, at_rest
from core.persona import greetings, lorebook, macros, prompt, source
from core.persona.definition import packaged
from core.persona.persona import Lorebook, LoreEntry, Persona
from core.render.check import check
from core.render.directive import Directive
from core.safety.lines import crisis_line
from core.safety.screen import screen
from core.store.folder import open_store
from core.store.key_file import KEY_FILE
from core.tools.servers import read_servers
from core.understanding.addressing import calls_by_name, is_for_a_member
from core.understanding.agenda import Agenda, Question
from core.understanding.arc import ArcRules
from core.understanding.labels import WholeReading
from core.understanding.local import read_locally
from core.understanding.local.requests import contact, plans
from core.understanding.local.requests.reminders import find
from core.understanding.reading import Reading
from core.values import LingerError
from tools.fuzz.bench import NOW, Bench
from tools.fuzz.mutation import as_text
from tools.fuzz.seeds import RELEASE

_ZONE = ZoneInfo("America/New_York")  # whose clocks change three days after NOW
_LANGUAGES: tuple[Language, ...] = ("en", "zh")


@contextlib.contextmanager
def _never_refused() -> Iterator[None]:
    """What was once accepted has to stay usable."""
    try:
        yield
    except LingerError as error:
        raise AssertionError(f"accepted, and then refused: {error}") from error


def _use(persona: Persona) -> None:
    for language in _LANGUAGES:
        prompt.describe(persona, language, "Ana").encode()
        prompt.examples(persona, language, "Ana")
    moment = macros.Moment(NOW, Random(0))
    greetings.greeting(persona, next(iter(persona.names)), "Ana", moment).text.encode()
    "".join(
        prompt.lore(persona, ["the lamp by the sea, 灯塔"], "Ana", moment=moment).values()
    ).encode()
    prompt.left_out(persona, 4096)
    advance(at_rest(persona.temperament, NOW), NOW + timedelta(days=1), persona.temperament)


def card(data: bytes, _: Bench) -> None:
    """It can be talked to, and is the same character when stored or exported."""
    read = source.read_only_card(data)
    with _never_refused():
        _use(read.card.persona)
        for again in (read.text, read.convert("charx" if read.format == "json" else "json")[0]):
            assert source.read(again).card.persona == read.card.persona


def persona(data: bytes, _: Bench) -> None:
    """It can be talked to, and exported as a card in strict JSON."""
    read = source.read(data, "persona.toml")
    with _never_refused():
        _use(read.card.persona)
        exported = read.convert("json")[0]
        source.read(exported)
        json.dumps(json.loads(exported), allow_nan=False)


def macro(data: bytes, _: Bench) -> None:
    """The result is stable, and never holds the frame of the turn's instructions."""
    text = clean(as_text(data))
    first, second = (macros.expand(text, packaged("wick"), "en", text[-8:]) for _ in range(2))
    assert first == second and "<note>" not in first.lower()
    macros.expand(text, packaged("wick"), "zh", "Ana", moment=macros.Moment(NOW, Random(0)))


def lore_key(data: bytes, _: Bench) -> None:
    key = clean(as_text(data))
    book = Lorebook(entries=(LoreEntry(content="lore", keys=(key,)),))
    lorebook.triggered(book, [key, "a" * 40, "the lamp by the sea, 灯塔"], 100, Random(0))


def world_info(data: bytes, _: Bench) -> None:
    """A card that has it attached can be talked to, and is the same again without it."""
    plain = source.read_only_card(b'{"name": "Maren", "first_mes": "Hello."}')
    if world := source.read_world(data, "world.json"):
        attached = plain.with_worlds(dict([world]))
        with _never_refused():
            _use(source.read(attached.text).card.persona)
            assert attached.with_worlds({}).card.persona == plain.card.persona


def greeting(data: bytes, _: Bench) -> None:
    """It can be stored, and a script that comes before it changes nothing."""
    text = clean(as_text(data))
    shown = greetings.rendered(f"\n{text}")
    assert shown == clean(shown) == greetings.rendered(f"<script>alert(1)</script>\n{text}")


def history(data: bytes, bench: Bench) -> None:
    """Importing it again adds nothing."""
    bench.meet()
    bench.bring(data)
    with _never_refused():
        assert "messages: 0," in bench.bring(data)


def history_time(data: bytes, _: Bench) -> None:
    """A time that is read is read the same from its own ISO form."""
    (moment,), _notes = read_times([as_text(data)], _ZONE)
    if moment and 1971 < moment.at.year < 2199:
        (again,), _notes = read_times([moment.at.isoformat()], UTC)
        assert again and again.at == moment.at


def export(data: bytes, bench: Bench) -> None:
    """The person can go on talking, and can export it again."""
    bench.meet()
    bench.bring(data)
    try:
        with _never_refused():
            for text in ("/remind list", "/why", "/checkins", "I'm sad about my exam", "/memory"):
                assert bench.say(text)
            (file,) = (b.file for said in bench.say("/export") for b in said._bubbles if b.file)
            assert json.loads(file.data)["person"]
    finally:
        bench.say("/forget everything confirm", after=timedelta(days=1))


def backup(data: bytes, bench: Bench) -> None:
    """A store that was restored opens."""
    empty, config = bench.config("empty"), bench.config("restored")
    if not empty.data_dir.exists():
        open_store(empty).close()
    shutil.rmtree(config.data_dir, ignore_errors=True)
    shutil.copytree(empty.data_dir, config.data_dir)
    restore(config, bench.file("backup.db", data), RELEASE / KEY_FILE, NOW, lambda _: None)
    with _never_refused():
        open_store(config).close()


def script(data: bytes, bench: Bench) -> None:
    """Its times are in order."""
    times = [cue.at.astimezone(UTC) for cue in read_script(bench.file("script", data), _ZONE)]
    assert times == sorted(times)


def scenes(data: bytes, bench: Bench) -> None:
    for scene in read_scenes(bench.file("scenes.toml", data)):
        assert scene.start.tzinfo is None


def labelled(data: bytes, bench: Bench) -> None:
    for row in load_labelled(bench.file("labelled.jsonl", data)):
        assert row.accept or row.risk is not None


def experiments(data: bytes, bench: Bench) -> None:
    for experiment in read_experiments(bench.file("experiments.toml", data)):
        assert experiment.arm_of(1) in experiment.arms


def settings(data: bytes, bench: Bench) -> None:
    """Settings that are accepted can be used."""
    bench.file(".env", data)
    with contextlib.chdir(bench.folder):
        loaded = load_settings()
    assert loaded.zone and ArcRules.of(loaded).half_life


def tool_servers(data: bytes, bench: Bench) -> None:
    """Each server is local or remote, and can be named to people."""
    for server in read_servers(bench.file("mcp.json", data), {"KEY": "k"}):
        assert server.name in server.shown and not (server.command and server.url)


def env_update(data: bytes, bench: Bench) -> None:
    """Changing one setting leaves the others as they were."""
    path, value = bench.file("updated.env", data), " ".join(clean(as_text(data))[-12:].split())
    env_file.update(path, {"CHANGED": value})
    before = dotenv_values(stream=io.StringIO(data.decode("utf-8-sig"), None), interpolate=False)
    assert dotenv_values(path, interpolate=False) == before | {"CHANGED": value}


def command(data: bytes, bench: Bench) -> None:
    """Each line is a message, and is answered."""
    bench.meet()
    for line in filter(None, map(clean, as_text(data).split("\n")[:3])):
        assert bench.say(line)


def who(data: bytes, bench: Bench) -> None:
    """An admin blocks nobody whom they haven't named."""
    text = clean(as_text(data))
    bench.user = "Zoë"
    assert bench.say("/help", group="club")
    bench.user = "me"
    assert bench.say(f"/why {text}") and bench.say(f"/block {text}", group="club")
    (listed,) = bench.say("/unblock")
    if "Zoë" in "".join(listed.messages):
        bench.say("/unblock Zoë")
        assert "zo" in fold(text)


def addressing(data: bytes, _: Bench) -> None:
    """Nothing that follows a call by name hides it."""
    text = clean(as_text(data))
    calls_by_name(text, [text[:12], "米拉"])
    is_for_a_member(text, "Ana", [Line("person", text, speaker=text[-12:])])
    assert calls_by_name(f"Mira, {text}", ["Mira"])


def aside(data: bytes, _: Bench) -> None:
    """Nothing that follows an out-of-character aside makes it part of the story."""
    text = clean(as_text(data))
    parts_of(text)
    assert "back in five" in parts_of(f"((back in five)) {text}").aside


def draft(data: bytes, _: Bench) -> None:
    """A secret at its start is never shown, in chat or in a scene."""
    text, talk = as_text(data), Directive(route="light_companion")
    for directive in (talk, talk.model_copy(update={"size": "piece", "scene": True})):
        "".join(check(text, directive, name="Maren", player="Ana").bubbles).encode()
        assert "zqx" not in str(check(f"<secret>zqx</secret>{text}", directive).bubbles)


def model_reading(data: bytes, _: Bench) -> None:
    """It is refused whole, or each part is a value and each time is either ahead or unclear."""
    try:
        labels = WholeReading.model_validate_json(data)
    except ValidationError:
        raise LingerError("not a reading") from None
    labels.safety.value()
    read = Reading(**labels.wants(Reading()), **labels.feels())
    assert Reading.model_validate_json(read.model_dump_json()) == read
    for request in read.requests:
        with contextlib.suppress(Unclear):
            for schedule in read_schedules(request.at, request.zone, request.repeat, NOW, _ZONE):
                assert schedule.first(_ZONE) > NOW and describe(schedule, NOW, _ZONE, "en")


def quiet_hours(data: bytes, _: Bench) -> None:
    """They end, and are read the same from the form in which they are stored."""
    if hours := QuietHours.parse(clean(as_text(data))):
        assert QuietHours.parse(str(hours)) == hours
        assert not hours.covers(hours.over(NOW, _ZONE), _ZONE)


def place(data: bytes, _: Bench) -> None:
    """The name given for a zone or a region names that same one."""
    if zone := parse_zone(text := clean(as_text(data))):
        assert ZoneInfo(zone) and parse_zone(zone) == zone
    if region := parse_region(text):
        assert parse_region(region) == region and crisis_line(region, "zh")


def reminder(data: bytes, _: Bench) -> None:
    """A time lies ahead, can be said back and stored, and is followed by a later one."""
    text, _gap, reply = clean(as_text(data)).partition("\n")
    agenda = Agenda(NOW, _ZONE)
    found = [*find(text, agenda), *find(f"/remind {text}", agenda)]
    assert all(each.quote in f"/remind {text}" for each in found)
    found += find(reply, replace(agenda, question=Question(text="?", request=found[-1])))
    for request in (each for each in found if each.at and each.do != "change_reminder"):
        schedule = read_schedules(request.at, request.zone, request.repeat, NOW, _ZONE)[0]
        first, kept = schedule.first(_ZONE), Reminder(what=request.text or "", schedule=schedule)
        assert first > NOW and all(describe(schedule, NOW, _ZONE, each) for each in _LANGUAGES)
        assert Reminder.model_validate_json(kept.model_dump_json()) == kept
        rest = schedule.after(first, _ZONE)
        assert rest is None or rest.first(_ZONE) > first


def safety(data: bytes, _: Bench) -> None:
    """Nothing that comes before a plain statement of risk hides it."""
    text = clean(as_text(data))
    screen(text)
    assert screen(f"{text}.\n\nAnyway. I am going to kill myself tonight.").category == "self_harm"


def reader(data: bytes, _: Bench) -> None:
    read_locally(clean(as_text(data))).model_dump_json()


def memory(data: bytes, _: Bench) -> None:
    text, today = clean(as_text(data)), NOW.date()
    for claim in (*keeping.without_a_reading(text, today), *keeping.remembered(text, today)):
        assert claim.model_validate_json(claim.model_dump_json()) == claim
    query.parse(text, today)


def plain_request(data: bytes, _: Bench) -> None:
    """The other rules that see every message."""
    text = clean(as_text(data))
    for rule in (plans.find, contact.find):
        assert all(each.quote in text for each in rule(text, Agenda(NOW, _ZONE)))
