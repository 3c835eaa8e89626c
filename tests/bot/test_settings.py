"""Settings as people type them."""

import os
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot import pasted
from bot.environment import pass_on
from bot.settings import Settings, doubts, read_settings
from core.values import LingerError
from tests.support.cli import LINGER, environment


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.lower() in Settings.model_fields]:
        monkeypatch.delenv(name)
    return lambda text: (tmp_path / ".env").write_text(text, "utf-8")


@pytest.mark.parametrize(
    ("line", "value"),
    [
        *((f"DAILY_TOKENS={typed}", 500_000) for typed in ("500k", "0.5M", "0,5 million", "50万")),
        *((f"DAILY_TOKENS={typed}", 500_000) for typed in ("500,000", "500.000", "500 000", "5e5")),
        *((f"DAILY_TOKENS={typed}", 500_000) for typed in ("5,00,000", "５００Ｋ", "“500k”")),
        ("DAILY_TOKENS=1,500k", 1_500_000),
        ("DAILY_TOKENS=None", None),
        ("HEALTH_PORT=off", None),
        ("REPLY_SECONDS=45s", 45),
        ("REPLY_SECONDS=2m", 120),
        ("REPLY_SECONDS=7,5", 7.5),
        ("CHECKIN_IDLE_HOURS=90 min", 1.5),
        ("MIN_CONFIDENCE=60%", 0.6),
        ("ALLOW=“telegram:1, telegram:2”", "telegram:1,telegram:2"),
        ("PERSONA=‘wick’ # the usual", "wick"),
        ("PERSONA=“”", None),
        ("LOG_JSON=„true“", True),
        ("OPENAI_EXTRA_BODY={“think”: false}", {"think": False}),
        ("""OPENAI_EXTRA_BODY='{"stop": "”"}'""", {"stop": "”"}),
    ],
)
def test_a_value_is_read_as_it_was_meant(written, line, value):
    written(line)
    assert getattr(read_settings(), line.partition("=")[0].lower()) == value


@given(st.integers(1, 10**12), st.sampled_from(",._ '"))
def test_thousands_are_read_with_any_separator(number, separator):
    assert pasted.count(f"{number:,}".replace(",", separator)) == str(number)


@pytest.mark.parametrize(
    "line",
    ["DAILY_TOKENS=1.5", "DAILY_TOKENS=5 cats", "REPLY_SECONDS=1,500", "PERSONA=“a #b”"],
)
def test_a_value_in_doubt_is_refused_by_name(written, line):
    written(line)
    with pytest.raises(LingerError, match=line.partition("=")[0]):
        read_settings()


def test_a_key_that_data_was_encrypted_with_keeps_its_quotes(written):
    written("ENCRYPTION_KEY=“correct horse battery staple and more”")
    assert read_settings().encryption_key.get_secret_value().startswith("“correct")


def test_near_misses_and_repeats_are_named(written, monkeypatch):
    monkeypatch.setenv("DAILY_TOKEN", "5")
    written("ALLOW=telegram:1\n\nallow=telegram:2\nHTTPS_PORXY=x\nPOSTGRES_PASSWORD=a\nADMINS:b\n")
    assert doubts() == [
        "line 6 of .env sets nothing: write NAME=value",
        "DAILY_TOKEN isn't a setting, but DAILY_TOKENS is",
        "HTTPS_PORXY isn't a setting, but HTTPS_PROXY is",
        "ALLOW is set on lines 1 and 3 of .env, and only the last counts: "
        "list every id on one line, with commas",
    ]


def test_a_start_names_them_and_imports_no_mcp_client(written, tmp_path):
    written("DAILY_TOKEN_PER_PERSON=500k")
    given = {"cwd": tmp_path, "env": environment(tmp_path, pythonprofileimporttime=1)}
    printed = subprocess.run([LINGER, "run"], capture_output=True, text=True, **given).stderr
    assert "but DAILY_TOKENS_PER_PERSON is" in printed
    assert " core.tools.toolbox\n" in printed and " mcp\n" not in printed


def test_libraries_get_their_lines_in_a_form_that_they_all_read():
    environment = {"https_proxy": "outer:3128"}
    written = {"HTTPS_PROXY": "http://inner", "all_proxy": "“socks://a:1080/”", "ADMINS": "x"}
    pass_on(written | {"NO_PROXY": "*.corp; gpu", "HF_ENDPOINT": "hf.example/"}, (), environment)
    assert environment == {
        "https_proxy": "http://outer:3128",
        "ALL_PROXY": "socks5://a:1080",
        **dict.fromkeys(("no_proxy", "NO_PROXY"), ".corp,gpu,localhost,127.0.0.1"),
        "HF_ENDPOINT": "https://hf.example",
        "HF_HUB_DISABLE_XET": "1",
    }


@pytest.mark.parametrize("proxy", ["ss://a:1", "http://a:port", "http://ana:hun/ter2@a:1"])
def test_a_proxy_that_cannot_be_used_is_refused_and_not_passed_by(proxy):
    with pytest.raises(LingerError, match="HTTPS_PROXY") as refusal:
        pass_on({"HTTPS_PROXY": proxy}, (), {})
    assert "ter2" not in str(refusal.value)
