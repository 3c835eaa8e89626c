import pytest

from tests.support.platform import Wire, running


@pytest.fixture
def wire():
    return Wire()


@pytest.fixture
async def engine(tmp_path, wire, model):
    async with running(tmp_path, wire, **model.settings, reader="local") as started:
        yield started
