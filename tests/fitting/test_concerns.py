import pytest

from core.safety.concerns import head
from fitting.concerns import examples, fit_rows
from fitting.files import write_weights
from tests.support.encoder import real_encoder


@pytest.mark.parametrize("language", ["en", "zh"])
def test_each_label_has_examples_and_none_has_two(language):
    rows = examples(language)
    assert {row.label for row in rows} == set(head.LABELS)
    assert len({row.text for row in rows}) == len({(row.text, row.label) for row in rows})


@pytest.mark.real_model
def test_fitting_is_repeatable_and_the_saved_weights_read_the_same(tmp_path):
    encoder, rows = real_encoder(), examples("en")[::25]
    for name in ("one.npz", "two.npz"):
        write_weights(fitted := fit_rows(rows, encoder), tmp_path / name)
    assert (tmp_path / "one.npz").read_bytes() == (tmp_path / "two.npz").read_bytes()
    saved = head.load(tmp_path / "one.npz")
    for row in rows:
        chance = fitted.likeliest(row.text, encoder)[1]
        assert saved.likeliest(row.text, encoder)[1] == pytest.approx(chance, abs=0.01)
