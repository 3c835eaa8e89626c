import numpy as np
import pytest

from core.safety import head
from fitting.files import KeptEncoder, write_weights
from fitting.risk import fit_rows
from fitting.risk_rows import examples
from tests.support.encoder import real_encoder


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_example_has_both_labels(language):
    rows = list(examples(f"risk-{language}"))
    risky, safe = ({row.text for row in rows if row.concern == c} for c in ("risk", "none"))
    assert risky
    assert safe
    assert not risky & safe


@pytest.mark.real_model
def test_fitting_is_repeatable_and_the_saved_weights_score_the_same(tmp_path):
    encoder, rows = KeptEncoder(real_encoder()), list(examples("risk-en"))[::6]
    fitted = fit_rows(rows, encoder)
    assert np.array_equal(fitted.hidden, fit_rows(rows, encoder).hidden)

    write_weights(fitted, tmp_path / "head.npz")
    scores = np.array([head.load(tmp_path / "head.npz").score(row.text, encoder) for row in rows])
    assert scores == pytest.approx([fitted.score(row.text, encoder) for row in rows], abs=0.01)
    risky = np.array([row.concern == "risk" for row in rows])
    assert scores[risky].mean() > scores[~risky].mean()
