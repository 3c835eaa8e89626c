import numpy as np
import pytest

from benchmarks.emergencies import ROWS
from core.safety.emergency import head
from fitting.emergency import fit_rows
from fitting.emergency_rows import LANGUAGES, composed, examples
from fitting.files import read_rows
from tests.support.encoder import real_encoder


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_row_is_whole_with_one_label_and_none_is_measured_on(language):
    written = examples(language)
    assert len({row.text for row in written}) == len(written)
    rows = [*written, *composed(language)]
    assert {row.kind for row in rows} == set(head.LABELS) - {"none"}
    assert not [row.text for row in rows if "{" in row.text or "CHILD" in row.text]
    assert not {row.text for row in rows} & {row["text"] for row in read_rows(ROWS)}


@pytest.mark.real_model
def test_fitting_is_repeatable():
    rows = examples("en")[::60]
    first, second = (fit_rows(rows, real_encoder()) for _ in range(2))
    assert np.array_equal(first.hidden, second.hidden)
