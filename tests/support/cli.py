"""Running the real ``linger`` command, apart from the developer's own settings."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bot.settings import Settings

LINGER = str(Path(sys.executable).with_name("linger"))
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.warm"])


def environment(folder, **settings):
    """No local models unless asked for. Settings are given in lower case; None unsets one."""
    given = {
        "data_dir": folder / "data",
        "local_model": "none",
        "encoder": "none",
        "timezone": "UTC",
        "xdg_config_home": folder / "config",
    }
    inherited = {k: v for k, v in os.environ.items() if k.lower() not in Settings.model_fields}
    return inherited | {k.upper(): str(v) for k, v in (given | settings).items() if v is not None}


def linger(folder, *args, stdin="", **settings):
    """In a process of its own. That is forked, since a cold start takes seconds."""
    args, text = [LINGER, *map(str, args)], {"encoding": "utf-8", "errors": "surrogatepass"}
    with tempfile.TemporaryDirectory() as streams, contextlib.chdir(Path(__file__).parents[2]):
        Path(streams, "stdin").write_text(stdin, **text)
        given = (args, folder, environment(folder, **settings), streams)
        process = _FORKS.Process(target=_run, args=given)
        process.start()
        try:
            process.join(280)
        finally:
            process.kill()
        printed = (Path(streams, name).read_text(**text) for name in ("stdout", "stderr"))
        assert process.exitcode is not None, "It never ended."
        return subprocess.CompletedProcess(args, process.exitcode, *printed)


def _run(*given):
    from tests.support.warm import run

    run(*given)
