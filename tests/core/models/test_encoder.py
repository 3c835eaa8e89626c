from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.models.encoder import MAX_TOKENS, Encoder, load_encoder, runtime
from core.values import LingerError
from tests.support.encoder import real_encoder

pytestmark = pytest.mark.real_model

# The first values of the last layer's mean, from the unquantised model under transformers.
REFERENCE = {
    "I can't sleep, my mind won't stop.": [
        0.184,
        -0.144,
        0.143,
        0.481,
        -0.05,
        -0.194,
        0.336,
        0.186,
    ],
    "今天被老板骂了，好烦！": [-0.038, 0.226, 0.149, 0.039, 0.128, -0.126, 0.514, -0.006],
}


@pytest.mark.parametrize("text", REFERENCE)
def test_it_agrees_with_the_original_model(text):
    (encoding,) = real_encoder().encode([text])
    assert encoding.means[-1, :8] == pytest.approx(REFERENCE[text], abs=0.025)


def test_meaning_is_shared_between_languages():
    tired, also_tired, market = real_encoder().encode(["I'm worn out", "我累坏了", "Shares fell"])
    assert tired.vector @ also_tired.vector > tired.vector @ market.vector + 0.2


@settings(max_examples=30)
@given(st.text(st.characters(exclude_categories=()), max_size=40))
def test_any_text_gets_a_unit_vector(text):
    (encoding,) = real_encoder().encode([text + "\ud800"])
    assert np.linalg.norm(encoding.vector) == pytest.approx(1, abs=1e-5)
    assert encoding.means.shape == encoding.maxes.shape == (13, 384)


def test_a_result_is_shared_then_forgotten_and_never_varies(monkeypatch):
    monkeypatch.setattr(runtime, "REMEMBERED_TEXTS", 2)
    encoder = real_encoder()
    monkeypatch.setattr(encoder, "_recent", type(encoder._recent)())
    (first,) = encoder.encode(["hello there"])
    assert encoder.encode(["hello there"])[0] is first
    assert not first.vector.flags.writeable

    encoder.encode(["one", "two"])
    again = encoder.encode(["hello there"])[0]
    assert again is not first
    assert np.array_equal(again.means, first.means)


def test_a_vector_outlasts_the_rest_of_a_result_but_is_forgotten_too(monkeypatch):
    monkeypatch.setattr(runtime, "REMEMBERED_TEXTS", 1)
    monkeypatch.setattr(runtime, "REMEMBERED_VECTORS", 3)
    encoder = real_encoder()
    monkeypatch.setattr(encoder, "_recent", {})
    monkeypatch.setattr(encoder, "_vectors", {})
    (first,) = encoder.encode(["hello there"])
    assert encoder.has_read("hello there")

    encoder.encode(["one"])
    assert not encoder.has_read("hello there")
    kept, new, repeated = encoder.vectors(["hello there", "two", "hello there"])
    assert kept is repeated is first.vector
    assert np.array_equal(new, encoder.encode(["two"])[0].vector)

    encoder.encode(["three"])
    assert encoder.vectors(["hello there"])[0] is not first.vector


def test_neighbours_in_a_batch_change_nothing(monkeypatch):
    monkeypatch.setattr(runtime, "REMEMBERED_TEXTS", 0)
    encoder = real_encoder()
    texts = [f"{word} " * n for word in ("rain", "累") for n in range(1, 14)]
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: encoder.encode([text])[0], texts))
    for one, among in zip(alone * 2, encoder.encode(texts * 2), strict=True):
        assert np.array_equal(one.means, among.means)
        assert np.array_equal(one.maxes, among.maxes)


def test_texts_that_wait_share_a_pass(monkeypatch):
    encoder, passes = real_encoder(), []
    run = encoder._run
    monkeypatch.setattr(encoder, "_run", lambda batch: passes.append([*batch]) or run(batch))
    with encoder.expecting("the red door"), encoder.expecting("a longer one, of another length"):
        encoder.encode(["the green door"])
        encoder.encode(["the red door"])
    encoder.encode(["a longer one, of the same length"])
    assert passes == [["the green door", "the red door"], ["a longer one, of the same length"]]


def test_a_long_text_is_cut():
    assert len(real_encoder().pieces("It rained all day. " * 5000)) == MAX_TOKENS


def test_a_folder_without_a_model_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    with pytest.raises(LingerError, match=r"has no config\.json"):
        load_encoder(str(tmp_path))
    with pytest.raises(LingerError, match="Delete that folder"):
        Encoder(tmp_path, "empty")
