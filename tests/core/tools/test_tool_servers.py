"""The file of servers, and the links that tools may be given. Nothing here opens a connection."""

import json
import re
from collections import defaultdict

import pytest

from bot.settings import read_settings
from core.tools.links import is_public, links_in
from core.tools.servers import read_servers
from core.values import LingerError
from tools.manual import ROOT

FILE = '{"mcpServers": {"met": {"command": "npx", "args": ["-y", "met", 8]}}}'


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", variables=None):
        (tmp_path / "mcp.json").write_text(text, encoding)
        return read_servers(tmp_path / "mcp.json", {} if variables is None else variables)

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (FILE, "utf-8-sig"),
        (FILE, "utf-16"),
        (f"```json\n{FILE}\n```", "utf-8"),
        (FILE.replace("8]", '8, // the "port"\n]').replace("npx", " npx"), "utf-8"),
        (re.sub('"(.*?)"', r"“\1”", FILE), "utf-8"),
        ('{"servers": {"met": {"command": "npx -y met 8", "env": null, "timeout": 5}}}', "utf-8"),
        (FILE.replace('{"met"', '{"old": {"disabled": true}, "met"'), "utf-8"),
        (FILE.replace("npx", "${RUNNER:-npx}"), "utf-8"),
    ],
)
def test_the_file_is_read_however_it_was_written(read, text, encoding):
    assert [(s.command, *s.args) for s in read(text, encoding)] == [("npx", "-y", "met", "8")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FILE.replace("8]", "8\n9]"), "line 2, is not JSON"),
        ('{"met": {"command": "npx"}}', "mcpServers"),
        (FILE.replace("command", "cmd"), 'in met, needs either a "command" or a "url"'),
        (FILE.replace('["-y", "met", 8]', '"hunter2"'), '"args" should be a valid list'),
        (FILE.replace("npx", "${MET_KEY}"), "MET_KEY, which isn't set"),
        ("[" * 9000, "nested"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(LingerError, match=cause) as refusal:
        read(text)
    assert "hunter2" not in str(refusal.value)


def test_a_script_is_found_beside_the_file(read, tmp_path):
    (tmp_path / "met.py").touch()
    (tmp_path / "run").mkdir()
    (server,) = read(
        json.dumps({"mcpServers": {"a": {"command": "uv", "args": ["run", "met.py"]}}})
    )
    assert server.args == ("run", str(tmp_path / "met.py"))


def test_a_key_can_stay_in_dot_env(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MET_KEY", "")
    (tmp_path / "mcp.json").write_text(FILE.replace("-y", "${MET_KEY}"))
    (tmp_path / ".env").write_text("MCP_SERVERS=mcp.json\nMET_KEY=abc")
    assert read_servers(read_settings().mcp_servers)[0].args[0] == "abc"


def test_the_manuals_examples_are_read(read):
    examples = re.findall(r"```json\n(.*?)```", (ROOT / "docs/tools.md").read_text("utf-8"), re.S)
    names = [s.name for text in examples for s in read(text, variables=defaultdict(str))]
    assert names == ["links", "search", "weather", "tavily"]


@pytest.mark.parametrize(
    "link",
    [
        *("http://localhost:8000", "http://LOCALHOST./", "http://nas/", "http://printer.local/"),
        *("http://127.1/", "http://2130706433/", "http://0x7f000001/", "http://①②⑦.0.0.1/"),
        *("http://[::1]/", "http://[::ffff:127.0.0.1]/", "http://0.0.0.0/", "127.0.0.1:80/a"),
        *(
            "http://127.0.0.1\\@a.test/",
            "ht\ttp://127.0.0.1",
            "http:127.0.0.1",
            "file:///notes.txt",
        ),
    ],
)
async def test_this_machine_is_no_public_link_however_it_is_written(link):
    (found,) = links_in({"pages": [{"url": link}], "query": "otters"})
    assert not await is_public(found)
