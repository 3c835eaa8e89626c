"""The manual is checked against the code, and its examples are run."""

import json
import re
import subprocess
import sys
from typing import get_args

import pytest

from bot.settings import Settings
from core.features.profile import commands as profile_commands
from core.understanding.reading import RequestName
from tests.support.cli import linger
from tools.manual import ROOT, SECTIONS, pages

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def example(page, kind):
    return re.search(rf"```{kind}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_generated_parts_are_current():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make manual`"


def test_every_setting_is_in_the_manual():
    listed = [name for section in SECTIONS for name in section.model_fields]
    assert sorted(listed) == sorted(Settings.model_fields)


def test_the_example_settings_are_the_defaults(tmp_path):
    text = re.sub(r"(?m)^#(?=[A-Z_]+=)", "", (ROOT / ".env.example").read_text("utf-8"))
    (tmp_path / ".env").write_text(text, "utf-8")
    assert (
        Settings(_env_file=tmp_path / ".env").model_dump() == Settings(_env_file=None).model_dump()
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text("utf-8")
    links = [page.parent / link for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text)]
    named = re.findall(r"`((?:bot|core|tests|benchmarks|deploy|fitting)/[\w./-]*)`", text)
    assert [path for path in (*links, *map(ROOT.joinpath, named)) if not path.exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_a_section_find_its_heading(page):
    def anchors(name):
        text = (page.parent / name if name else page).read_text("utf-8")
        headings = re.findall(r"(?m)^#+ (.+)", text.lower())
        return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}

    links = re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text("utf-8"))
    assert [(name, anchor) for name, anchor in links if anchor not in anchors(name)] == []


def test_the_index_lists_every_page():
    listed = re.findall(r"\]\((.+?)\)", (ROOT / "docs/README.md").read_text("utf-8"))
    assert {*listed, "README.md"} == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_pages_that_the_code_names_exist():
    files = (path for top in ("bot", "core", "fitting") for path in ROOT.glob(f"{top}/**/*.py"))
    named = {page for path in files for page in re.findall(rb"docs/[\w-]+\.md", path.read_bytes())}
    assert [page for page in named if not (ROOT / page.decode()).exists()] == []


def test_every_kind_of_request_is_in_the_manual():
    manual = (ROOT / "docs/scripting.md").read_text("utf-8")
    assert [name for name in get_args(RequestName) if f"`{name}`" not in manual] == []


async def test_the_contributors_command_works(chat):
    module = {**vars(profile_commands)}
    exec(example("docs/contributing.md", "python"), module)
    added = module["COMMANDS"][-1]
    chat.engine.services.commands[added.name] = added
    assert (await chat.say("/whoami")).text == "Your id here is me."


def test_the_python_example_runs(tmp_path):
    code = example("docs/scripting.md", "python")
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_the_replay_example_runs_and_prints_the_documented_fields(tmp_path):
    (tmp_path / "script.jsonl").write_text(example("docs/scripting.md", "jsonl"), "utf-8")
    said = list(
        map(json.loads, linger(tmp_path, "replay", "script.jsonl", "--json").stdout.splitlines())
    )
    states = [each["mood"]["state"] for each in said if each["kind"] == "reply"]
    assert states == ["angry", "angry", "calm"]
    manual = (ROOT / "docs/scripting.md").read_text("utf-8")
    assert [field for field in said[0] if f"`{field}`" not in manual] == []
