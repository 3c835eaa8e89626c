import contextlib
import functools
import gc
import hashlib
import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

from bot.runtime import collect_seldom
from core.store.encryption import new_secret

pytest_plugins = ["tests.support.postgres"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does: idle threads spin
collect_seldom()
hashlib.scrypt = functools.cache(hashlib.scrypt)  # Stretching a key is slow on purpose.
_nth_secret = functools.cache(lambda n: new_secret())


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def _keys_already_stretched(monkeypatch):
    """Each install in a test gets a key of its own, and the next test gets the same ones."""
    secrets = map(_nth_secret, itertools.count())
    for module in ("core.store.folder", "tests.support.chat"):
        monkeypatch.setattr(f"{module}.new_secret", lambda: next(secrets))


@pytest.fixture
async def open_chat(tmp_path):
    """Opens a companion with the given settings, each in a folder of its own."""
    from tests.support.chat import Chat

    folders = (tmp_path / f"data{n}" for n in itertools.count())
    async with contextlib.AsyncExitStack() as stack:
        yield lambda **given: stack.enter_async_context(Chat(next(folders), **given))


@pytest.fixture
async def chat(open_chat):
    """A companion with no model."""
    return await open_chat()


@pytest.fixture
async def model():
    from tests.support.model_server import ModelServer

    async with ModelServer() as server:
        yield server


@pytest.fixture
async def model_chat(model, open_chat):
    """A companion whose replies come from ``model``, and which reads locally."""
    return await open_chat(**model.settings, reader="local")
