"""The manual's examples, taken from its pages and run."""

import asyncio
import json
import os
import re
import shlex
import shutil
from importlib.util import find_spec

import pytest
import typer
from structlog.testing import capture_logs
from typer.testing import CliRunner

from bot.cli import build
from bot.dashboard.site import open_site
from bot.settings import Settings
from core.features.registry import COMMANDS
from tests.support import cards, dashboard, histories, media
from tests.support.model_server import reading
from tools.manual import ROOT

MANUAL = {
    **{page.name: page.read_text("utf-8") for page in ROOT.glob("docs/*.md")},
    **{f"../{page.name}": page.read_text("utf-8") for page in ROOT.glob("*.md")},
}
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
# These serve until they are stopped, or need PostgreSQL or minutes. Their own tests run them.
ONLY_PARSED = re.compile(r"linger (run|worker|dashboard|move|tune --|scenes( --json)?$)")


def blocks(page, *kinds):
    return [text for kind, text in FENCE.findall(MANUAL[page]) if kind in kinds]


def shell_lines(page):
    lines = (line for text in blocks(page, "sh") for line in text.splitlines())
    return [line.partition(" #")[0].strip() for line in lines]


def mentioned(pattern):
    """In any page's code, whether in a block or in a sentence."""
    code = [line for page in MANUAL for line in shell_lines(page)]
    for text in MANUAL.values():
        code += re.findall(r"`([^`]+)`", FENCE.sub("", text))
    return sorted({found for text in code for found in re.findall(pattern, text)})


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a ``linger`` line in this process, which saves a second's imports each time."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.lower() in Settings.model_fields]:
        monkeypatch.delenv(name)
    (tmp_path / ".env").write_text("DATA_DIR=data\nLOCAL_MODEL=none\nENCODER=none\nTIMEZONE=UTC\n")

    def run(line, stdin=None):
        before, _, args = line.partition("linger ")
        env = dict(each.split("=") for each in before.split())
        with capture_logs():
            done = CliRunner().invoke(
                build(), shlex.split(args), stdin, env, catch_exceptions=False
            )
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


def run_page(shell, page, command=""):
    lines = [line for line in shell_lines(page) if re.match(rf"(\w+=\w+ )*linger {command}", line)]
    return [shell(line) for line in lines if not ONLY_PARSED.match(line)]


def test_every_command_and_flag_named_exists():
    root, unknown = typer.main.get_command(build()), []
    for line in mentioned(r"(?:^|bin/|\| |=\w+ )linger ([a-z][^|]*)"):
        command, words = root, line.split()
        while words and hasattr(command, "commands"):
            command = command.commands.get(words.pop(0))
        known = {"--help", *(flag for each in getattr(command, "params", ()) for flag in each.opts)}
        if command is None or not known.issuperset(re.findall(r"--[a-z-]+", line)):
            unknown.append(line)
    assert unknown == []


def test_every_target_module_and_chat_command_named_exists():
    targets = re.findall(r"(?m)^(\w+):", (ROOT / "Makefile").read_text())
    assert set(mentioned(r"^make (?:-C \S+ )?([a-z]+)")) <= set(targets)
    assert [name for name in mentioned(r"python[\d.]* -m ([\w.]+)") if not find_spec(name)] == []
    not_ours = {"newbot", "mybots", "setprivacy", "setjoingroups", "revoke"}  # BotFather's
    paths = {"health", "alive", "metrics", "bot", "data", "experiments", "quit", "exit"}
    named = set(mentioned(r"^/([a-z]+)(?: |$)")) - {"whoami"}  # which a contributor adds
    assert named - {each.name for each in COMMANDS} - not_ours - paths == set()


def test_personas(shell, tmp_path):
    (tmp_path / "maren.png").write_bytes(cards.as_png(chara=cards.card(name="Maren")))
    world = {"entries": {"0": {"key": ["skerry"], "content": "A rock in the sea."}}}
    (tmp_path / "skerry.json").write_text(json.dumps(world))
    (tmp_path / "skerry.json").write_text('{"entries": {"0": {"key": ["a"], "content": "b"}}}')
    assert "Maren" in run_page(shell, "personas.md")[2]
    assert (tmp_path / "maren.charx").exists()
    assert "Maren" not in shell("linger persona list")


def test_import_backup_and_restore(shell, tmp_path, monkeypatch):
    (tmp_path / "chat.jsonl").write_text(
        histories.tavern(("Ana", "2026-03-10T12:00:00Z", "A kayak!"))
    )
    bring, back_up, restore = (re.sub(r" /\S+/", " ", line) for line in shell_lines("data.md"))
    shell(bring)
    shell(back_up)
    shutil.copy("data/encryption.key", ".")
    monkeypatch.setenv("DATA_DIR", "elsewhere")
    shell(restore)
    assert "kayak" in shell("linger export --user telegram:12345")


def test_recall(shell, tmp_path):
    (session,) = blocks("scripting.md", "console")
    typed, printed = session.splitlines()
    (item,) = json.loads(printed)
    said = {"at": item["at"], "text": item["text"], "user": "ana"}
    (tmp_path / "said.jsonl").write_text(json.dumps(said))
    shell("linger replay said.jsonl")
    question, _, command = typed.removeprefix("$ echo ").partition(" | ")
    assert shell(command, json.loads(question)).strip() == printed


async def test_scoring_a_reader(shell, tmp_path, model, monkeypatch):
    (tmp_path / "rows.jsonl").write_text(blocks("evaluating.md", "json")[0])
    for name, value in model.settings.items():
        monkeypatch.setenv(name.upper(), value)
    model.read = lambda _: reading()
    by_rules, by_model = await asyncio.to_thread(run_page, shell, "evaluating.md", "eval")
    assert ("mine" in by_rules, "mine" in by_model, len(model.requests)) == (True, True, 1)


def test_a_scene_of_ones_own(shell, tmp_path):
    (tmp_path / "mine.toml").write_text(blocks("evaluating.md", "toml")[0])
    assert len(run_page(shell, "evaluating.md", "scenes")) == 1  # It fails if the scene does.


def test_an_experiment(shell, tmp_path, monkeypatch):
    (tmp_path / "trials.toml").write_text(blocks("dashboard.md", "toml")[0])
    monkeypatch.setenv("EXPERIMENTS", "trials.toml")
    assert "slower-comfort" in run_page(shell, "dashboard.md")[0]


def test_a_script_with_a_note_and_a_picture(shell, tmp_path, monkeypatch):
    monkeypatch.setenv("HEARING_MODEL", "none")
    (tmp_path / "note.ogg").write_bytes(media.recording(media.tone(1)))
    (tmp_path / "cat.jpg").write_bytes(media.picture())
    (tmp_path / "script.jsonl").write_text(blocks("voice-and-pictures.md", "json")[0])
    said = map(json.loads, shell("linger replay script.jsonl --json").splitlines())
    assert [each["kind"] for each in said].count("reply") == 2


def test_the_dashboards_api(shell):
    (curl,) = (line for line in shell_lines("dashboard.md") if line.startswith("curl"))
    _, _, header, url = shlex.split(curl.replace("$DASHBOARD_TOKEN", dashboard.TOKEN))
    with open_site(Settings()) as site, dashboard.serving(site) as served:
        answer = served.stranger.get(url[url.index("/api") :], headers=[header.split(": ")])
    assert answer.status_code == 200


async def test_reminders(chat):
    rows = [re.split(r" +(?=[一-鿿])", line) for line in blocks("reminders.md", "")[0].splitlines()]
    *asked, (listing, cancelling) = rows
    for text in (*(text for row in asked for text in row), "晚上九点提醒我吃药"):
        answer = await chat.say(text)
        assert (answer.author, bool(re.search(r"\d:\d\d", answer.text))) == ("command", True)
    assert "吃药" in (await chat.say(listing)).text
    await chat.say(cancelling)
    left = (await chat.say(listing)).text
    assert ("吃药" in left, "call Mum" in left) == (False, True)
