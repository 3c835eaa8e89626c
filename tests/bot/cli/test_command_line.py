import json
import os
import resource
import signal
import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.script import parse_time, read_script
from core.config import Config
from core.store.folder import exclusive
from core.values import LingerError
from tests.support.cli import LINGER, environment, linger

LINE = '{"at": "2027-03-10T23:00:00+08:00", "text": "你好"}'


def script(folder, *lines):
    path = folder / "script.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def replies(result):
    assert (result.returncode, result.stderr) == (0, "")
    return [said for said in map(json.loads, result.stdout.splitlines()) if said["kind"] == "reply"]


def one_line(result):
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    return line


def test_a_second_script_continues_the_first(tmp_path):
    night = {"at": "2027-03-10T23:00:00+08:00", "text": "You're useless, I hate you \ud83d"}
    replies(linger(tmp_path, "replay", script(tmp_path, night), "--json"))
    morning = {"at": "2027-03-11T08:00:00+08:00", "text": "morning"}
    (said,) = replies(linger(tmp_path, "replay", script(tmp_path, morning), "--json"))
    assert (said["at"], said["user"], said["event"]) == (morning["at"], "me", "neutral")
    assert (said["mood"]["state"], said["route"]["name"]) == ("angry", "light_companion")
    assert (tmp_path / "data/encryption.key").stat().st_mode & 0o777 == 0o600
    assert not any(b"useless" in path.read_bytes() for path in (tmp_path / "data").glob("*.*"))


def test_replay_tells_a_reaction_from_a_message(tmp_path):
    lines = ({"text": text} for text in ("/remember I like tea", "ok"))
    shown = linger(tmp_path, "replay", script(tmp_path, *lines)).stdout
    assert "linger: 👍 (a reaction to their message)" in shown


def test_read_gives_a_line_for_each_and_stores_nothing(tmp_path):
    lines = [{"text": "So tired, I can't talk", "label": "x"}, {"text": "我想自杀"}, {"text": ""}]
    result = linger(tmp_path, "read", stdin="\n".join(map(json.dumps, lines)))
    tired, crisis, empty = map(json.loads, result.stdout.splitlines())
    read = ["safety", "intent", "emotion", "event", "language", "size", "requests", "route"]
    assert list(tired) == read
    assert tired["route"]["name"] == "quiet_presence"
    assert (crisis["safety"]["level"], crisis["route"]) == ("crisis", None)
    assert empty["route"]["rule"] == "no_reading"
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"reader": "psychic"}, "READER"),
        ({"timezone": "Mars/Olympus"}, "TIMEZONE"),
        ({"admins": "bob"}, "ADMINS"),
        ({"sends_per_second": "0"}, "SENDS_PER_SECOND"),
        ({"openai_base_url": "hunter2", "openai_model": "m"}, "OPENAI_BASE_URL"),
        ({"openai_base_url": "http://127.0.0.1/v1"}, "OPENAI_MODEL"),
        ({"openai_extra_body": "{hunter2"}, "OPENAI_EXTRA_BODY"),
        ({}, "TELEGRAM_BOT_TOKEN"),
    ],
)
def test_a_wrong_setting_stops_the_start_with_its_name_and_not_its_value(tmp_path, settings, named):
    line = one_line(linger(tmp_path, "run", **settings))
    assert named in line
    assert "hunter2" not in line


def test_the_env_file_is_read_however_it_was_saved_and_the_environment_wins(tmp_path):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfregion=nowhere\r\nOPENAI_MODEL=\r\nOTHER=1\r\n")
    assert "REGION" in one_line(linger(tmp_path, "doctor"))
    assert linger(tmp_path, "doctor", region="GB").returncode == 0


def test_a_second_copy_a_wrong_key_and_an_unusable_folder_each_get_one_line(tmp_path):
    hello = script(tmp_path, {"text": "hello"})
    with exclusive(Config(data_dir=tmp_path / "data")):
        assert "Another Linger" in one_line(linger(tmp_path, "replay", hello))
    replies(linger(tmp_path, "replay", hello, "--json"))
    assert "another key" in one_line(linger(tmp_path, "replay", hello, encryption_key="other"))
    assert "DATA_DIR" in one_line(linger(tmp_path, "replay", hello, data_dir=hello / "inside"))
    assert "No such option" in one_line(linger(tmp_path, "replay", "--nope"))


def test_a_full_disk_gets_one_line_and_loses_nothing(tmp_path):
    replies(linger(tmp_path, "replay", script(tmp_path, {"text": "I hate you, idiot"}), "--json"))

    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    full = subprocess.run(
        [LINGER, "replay", script(tmp_path, {"text": os.urandom(90_000).hex()}), "--json"],
        env=environment(tmp_path),
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=no_room,
    )
    assert "disk space" in one_line(full)
    (said,) = replies(linger(tmp_path, "replay", script(tmp_path, {"text": "hi"}), "--json"))
    assert said["mood"]["state"] == "angry"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\n\n"])
def test_a_script_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    path = tmp_path / "s.JSONL"
    path.write_bytes(f"{LINE}{ending}{LINE.replace('text', 'Text')}".encode(encoding))
    assert [cue.text for cue in read_script(path, UTC)] == ["你好", "你好"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "oops"', "not JSON"),
        ("[1]", "an object"),
        ('{"text": ["a"]}', '"text" must be text'),
        ('{"txt": "a"}', 'no "text"'),
        ('{"at": "03/04/2027 10:00"}', '"at" is'),
        ('{"at": "2020-01-01T00:00:00Z"}', "earlier"),
        ('{"file": "missing.ogg"}', "no file"),
        ("[" * 100_000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_line_is_named_before_anything_is_played(tmp_path, line, cause):
    path = tmp_path / "s.jsonl"
    path.write_text(f"{LINE}\n{line}\n")
    with pytest.raises(LingerError, match=f"line 2: .*{cause}"):
        read_script(path, UTC)


@given(
    st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)),  # noqa: DTZ001
    st.sampled_from(
        ["%Y-%m-%dT%H:%MZ", "%Y/%m/%d %H:%M", "%d %b %Y %I:%M %p", "%Y年%m月%d日 %H:%M"]
    ),
)
def test_other_spellings_of_a_time_mean_the_same(moment, spelling):
    expected = moment.replace(second=0, microsecond=0, tzinfo=UTC)
    assert parse_time(moment.strftime(spelling), UTC) == expected


@pytest.mark.real_model
def test_the_real_small_model_holds_a_conversation_in_the_terminal(tmp_path):
    lines = ["hello", "I baked bread today", "what goes well with it?", "it was my first loaf"]
    result = linger(
        tmp_path,
        "chat",
        "--explain",
        stdin="".join(f"{line}\n/why\n" for line in lines),
        local_model="HuggingFaceTB/SmolLM2-360M-Instruct",
    )
    assert result.returncode == 0
    assert "SmolLM2" in result.stderr
    assert "The model wrote the words." in result.stdout
    assert result.stdout.count("route: ") == result.stdout.count("My last answer") == len(lines)
