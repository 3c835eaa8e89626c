import json
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from bot import env_file
from bot.cli.labelled import load_labelled
from bot.scenes.script import read_scenes
from bot.script import read_script
from bot.settings import read_settings
from core.config import Config
from core.features.settings import checked
from core.persona import definition
from core.persona.library import Library
from core.values import LingerError

ROWS = [{"text": "tired", "accept": ["sad"]}, {"Text": "好开心", "accept": "happy"}]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (path := tmp_path / "file").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return path

    return save


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_array_reads_as_lines_do(saved, indent):
    rows = load_labelled(saved("// labels\n" + json.dumps(ROWS, indent=indent)))
    assert [row.text for row in rows] == ["tired", "好开心"]
    assert rows == load_labelled(saved("\n".join(map(json.dumps, ROWS))))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('[\n\n{"text": "a"},\n# note\n{"text" "b"}]', "line 5: not JSON"),
        ('[{"text": "a"}, 7]', "item 2: expected an object"),
        ('{"at": "10 March 2027 9:00 XST"}', 'line 1: "at" is'),
        (f'{{"at": "{"9" * 40}h"}}', 'line 1: "at" is'),
        (f'{{"file": "{"x" * 300}"}}', "line 1: there is no file"),
        # The clocks skip that hour, so 2:30 is 3:30.
        ('{"at": "2027-03-14 2:30"}\n{"at": "2027-03-14 3:10"}', "line 2: .* earlier"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_script_names_the_place(saved, content, cause):
    with pytest.raises(LingerError, match=cause):
        read_script(saved(content), ZoneInfo("America/New_York"))


def test_bytes_that_are_not_text_are_placed_by_their_line(saved):
    with pytest.raises(LingerError, match="line 3001: not UTF-8"):
        read_script(saved(b'{"text": "a"}\n' * 3000 + b'{"text": "\xff"}'), UTC)


def test_an_env_file_that_powershell_wrote_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("REGION=英国\r\n", "utf-16")
    assert read_settings().region == "GB"


@pytest.mark.parametrize("account", ["telegran:1", "telegram:@ana"])
def test_an_id_that_no_platform_has_is_refused(monkeypatch, tmp_path, account):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ADMINS", account)
    with pytest.raises(LingerError, match="ADMINS must list ids"):
        read_settings()


def test_a_script_may_name_utc(saved):
    (cue,) = read_script(saved('{"at": "10 March 2027 9:00 UTC"}'), ZoneInfo("Asia/Shanghai"))
    assert cue.at.astimezone(UTC).hour == 9


def test_a_zone_in_a_scenes_start_is_refused_and_not_dropped(saved):
    with pytest.raises(LingerError, match="with no zone"):
        read_scenes(saved('[[scene]]\nname = "x"\nstart = "23:00+08:00"\nturns = [{ say = "a" }]'))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"A=1\n\nB='open\nC=3\n", "line 3: write"), (b"A=\xff", "UTF-8")]
)
def test_an_env_file_that_cant_be_read_is_left_as_it_is(saved, content, cause):
    path = saved(content)
    with pytest.raises(LingerError, match=cause):
        env_file.update(path, {"D": "two words"})
    assert path.read_bytes() == content


@pytest.mark.parametrize("setting", ["data_dir", "experiments", "persona"])
def test_a_path_in_nobodys_home_is_named(tmp_path, setting):
    with pytest.raises(LingerError, match="nobody's home folder"):
        Library(tmp_path, checked(Config(**{setting: "~no-such-user/x"})).persona)


@pytest.mark.parametrize(
    "given",
    [
        {"arc_half_life_minutes": 1e308},
        {"arc_half_life_minutes": 1e-9},
        {"checkin_idle_hours": 1e9},
    ],
)
def test_a_span_that_the_calendar_cant_hold_is_refused(given):
    with pytest.raises(ValidationError, match=next(iter(given))):
        Config(**given)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('ALLOW="telegram:1', "line 1"), ("OPENAI_EXTRA_BODY=" + "[" * 3000, "OPENAI_EXTRA_BODY")],
    ids=["open", "deep"],
)
def test_a_broken_setting_stops_the_start(tmp_path, monkeypatch, content, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(content)
    with pytest.raises(LingerError, match=cause):
        read_settings()


@pytest.mark.parametrize(
    "line",
    [
        'zh.name = "<>"',
        "zh.name = 0x" + "f" * 4000,
        "romance = " + "9" * 5000,
        "lorebook.token_budget = 0x" + "f" * 4000,
        'lorebook.entries = [{ content = "a", order = nan }]',
    ],
    ids=lambda line: line[:20],
)
def test_a_persona_that_no_card_could_hold_is_refused(line):
    with pytest.raises(LingerError):
        definition.parse(f'en.name = "Pip"\n{line}')


def test_a_persona_may_have_any_line_ends_and_half_a_character():
    assert definition.parse('[en]\rname = "Pip\ud83d"').names == {"en": "Pip?"}
