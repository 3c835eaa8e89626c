"""Simulated conversations for a first look, in a temporary folder."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pydantic import SecretStr

from bot.dashboard.demo.simulation import simulate
from bot.dashboard.site import Site, open_site
from core.config import Config
from core.store.encryption import new_secret


@contextlib.contextmanager
def open_demo(people: int = 150) -> Iterator[Site]:
    """It reads no setting, so it can reach neither the operator's data nor their model."""
    with tempfile.TemporaryDirectory(prefix="linger-demo-") as folder:
        config = Config(
            data_dir=Path(folder),
            encryption_key=SecretStr(new_secret()),
            encoder="none",
            dashboard_text=True,
            experiments=Path(__file__).with_name("experiments.toml"),
            token_prices="0.15,0.60",
        )
        with open_site(config, demo=True) as site:
            simulate(site, site.clock.now(), people)
            yield site
