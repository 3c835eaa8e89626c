"""What tests.support.cli forks each command from: Linger imported, and its rules compiled."""

import gc
import os
import sys
from pathlib import Path

import core.companion  # noqa: F401
from bot.cli import main
from core.runtime.startup import warm_up

warm_up()
gc.freeze()


def run(args, folder, environment, streams):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        mode = "w" if number else "r"
        with (Path(streams) / name).open(mode) as file:
            os.dup2(file.fileno(), number)
        setattr(sys, name, os.fdopen(number, mode, encoding="utf-8", closefd=False))
    sys.argv = args
    main()
