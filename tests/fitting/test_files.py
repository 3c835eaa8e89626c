import json
from dataclasses import dataclass
from zipfile import ZipFile

import numpy as np
import pytest

from core.values import LingerError
from fitting.files import KeptEncoder, conversations, everyday_chat, write_weights
from tests.support.encoder import real_encoder


def test_only_licensed_chat_is_fitted_on_and_some_is_held_back(tmp_path):
    rows = [
        {"turns": [f"{source} {n}"], "source": source}
        for source in ("xpersona", "topical-chat")
        for n in range(30)
    ]
    (tmp_path / "chat").mkdir()
    (tmp_path / "chat" / "everyday-en.jsonl").write_text("\n".join(map(json.dumps, rows)))
    fitted = [text.lower() for text, _ in everyday_chat(tmp_path, "en")]
    assert 10 < len(fitted) < 30
    assert all(text.startswith("xpersona") for text in fitted)


@pytest.mark.parametrize("line", ["{", "7", '{"language": "en"}', '{"turns": "hi"}'])
def test_a_bad_row_is_named(tmp_path, line):
    (path := tmp_path / "rows.jsonl").write_text('{"text": "hi"}\n' + line)
    with pytest.raises(LingerError, match=r"2 of .*rows\.jsonl"):
        conversations(path)


def test_weights_are_halved_and_carry_no_date(tmp_path):
    @dataclass
    class Head:
        name: str
        weights: np.ndarray

    write_weights(Head("mini", np.array([0.5, 2.0])), path := tmp_path / "head.npz")
    with np.load(path) as saved, ZipFile(path) as archive:
        assert (str(saved["name"]), saved["weights"].dtype) == ("mini", np.float16)
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}


@pytest.mark.real_model
def test_a_kept_encoding_is_the_same_as_a_new_one(tmp_path):
    encoder, path = real_encoder(), tmp_path / "kept.db"
    new = KeptEncoder(encoder, path).encode(["你好", "good morning"])[1]
    kept, exact = (
        each.encode(["good morning"])[0] for each in (KeptEncoder(encoder, path), encoder)
    )
    for name in ("vector", "means", "maxes"):
        assert np.array_equal(getattr(new, name), getattr(kept, name))
        assert getattr(kept, name) == pytest.approx(getattr(exact, name), abs=0.01)
