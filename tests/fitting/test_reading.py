import numpy as np
import pytest

from core.understanding.local.cues import find_cues
from core.understanding.local.features import EMOTIONS, EVENTS, INTENTS, features
from core.understanding.local.heads import EMOTION, load_heads
from core.values import LingerError
from fitting.files import KeptEncoder, write_weights
from fitting.reading import fit_rows, is_held_back
from fitting.rows import LANGUAGES, public_rows, variations, written_rows
from tests.support.encoder import real_encoder


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_examples_cover_every_label_and_no_other(language):
    rows = [row for row in written_rows() if row.language == language]
    assert {name for row in rows for name in row.emotions} == set(EMOTIONS)
    assert {name for row in rows for name in row.intents} == set(INTENTS)
    assert {name for row in rows for name in row.events} == set(EVENTS)


def test_a_variation_is_held_back_with_its_original():
    rows = list(written_rows())
    held = {row.text for row in rows if is_held_back(row)}
    assert all(is_held_back(row) == (row.original in held) for row in variations(rows, 0))


def test_a_missing_training_file_is_named(tmp_path):
    with pytest.raises(LingerError, match=r"emotion-en\.jsonl is missing"):
        list(public_rows(tmp_path))


@pytest.mark.real_model
def test_fitting_is_repeatable_and_learns(tmp_path):
    encoder = KeptEncoder(real_encoder())
    rows = [row for row in written_rows() if row.emotions in {("neutral",), ("happy",), ("sad",)}][
        ::12
    ]
    heads = fit_rows(rows, encoder)
    assert np.array_equal(heads.hidden, fit_rows(rows, encoder).hidden)

    write_weights(heads, tmp_path / "heads.npz")
    saved = load_heads(tmp_path / "heads.npz")
    for text, emotion in (("what a wonderful day", "happy"), ("我难过得想哭", "sad")):
        scores = saved.scores(features(find_cues(text), encoder.encode([text])[0]))
        assert EMOTIONS[scores[EMOTION].argmax()] == emotion
