"""Whisper's published weights, rewritten once as 8-bit for CTranslate2, with numpy alone.

CTranslate2's own converter needs torch and transformers, which would add gigabytes to an install.
"""

import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec

from core.features.media.sound import Samples
from core.models.weights import Weights


def convert(source: str, target: str) -> Iterator[tuple[int, int]]:
    """Make the folder ``target`` from the publisher's folder, yielding steps done and in all."""
    config, generation, tokenizer = (
        json.loads(Path(source, f"{name}.json").read_bytes())
        for name in ("config", "generation_config", "tokenizer")
    )
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    weights = _Filler(Weights([Path(source, "model.safetensors")]))
    weights.fill_encoder(spec.encoder)
    yield 1, 3
    weights.fill_decoder(spec.decoder)
    yield 2, 3
    spec.register_vocabulary(_vocabulary(tokenizer, config["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation.get("lang_to_id", {}).values())
    spec.config.alignment_heads = generation.get("alignment_heads", [])
    spec.validate()
    spec.optimize()
    Path(target).mkdir()
    spec.save(target)
    shutil.copyfile(Path(source, "tokenizer.json"), Path(target, "tokenizer.json"))


def _vocabulary(tokenizer: Mapping[str, Any], size: int) -> list[str]:
    ids = tokenizer["model"]["vocab"] | {t["content"]: t["id"] for t in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    return tokens + [f"<|{step * 0.02:.2f}|>" for step in range(size - len(tokens))]


class _Filler:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    def fill_encoder(self, encoder: Any) -> None:
        self._fill_stack(encoder, "encoder")
        for name in ("conv1", "conv2"):
            convolution = getattr(encoder, name)
            convolution.weight = self._read(f"encoder.{name}.weight")
            convolution.bias = self._read(f"encoder.{name}.bias")

    def fill_decoder(self, decoder: Any) -> None:
        self._fill_stack(decoder, "decoder")
        embeddings, projection = decoder.embeddings, decoder.projection
        _quantise(embeddings, self._read("decoder.embed_tokens.weight"))
        projection.weight, projection.weight_scale = embeddings.weight, embeddings.weight_scale
        for number, layer in enumerate(decoder.layer):
            self._fill_attention(
                layer.attention, f"decoder.layers.{number}.encoder_attn", ("q", "kv")
            )

    def _fill_stack(self, stack: Any, side: str) -> None:
        stack.position_encodings.encodings = self._read(f"{side}.embed_positions.weight")
        self._fill_norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            prefix = f"{side}.layers.{number}"
            self._fill_attention(layer.self_attention, f"{prefix}.self_attn", ("qkv",))
            self._fill_norm(layer.ffn.layer_norm, f"{prefix}.final_layer_norm")
            self._fill_linear(layer.ffn.linear_0, f"{prefix}.fc1")
            self._fill_linear(layer.ffn.linear_1, f"{prefix}.fc2")

    def _fill_attention(self, attention: Any, prefix: str, fused: tuple[str, ...]) -> None:
        self._fill_norm(attention.layer_norm, f"{prefix}_layer_norm")
        for linear, parts in zip(attention.linear, fused, strict=False):
            self._fill_linear(linear, *(f"{prefix}.{part}_proj" for part in parts))
        self._fill_linear(attention.linear[-1], f"{prefix}.out_proj")

    def _fill_linear(self, linear: Any, *names: str) -> None:
        matrices = [self._read(f"{name}.weight") for name in names]
        _quantise(linear, np.concatenate(matrices))
        linear.bias = np.concatenate(
            [  # Whisper's keys have no bias
                np.zeros(len(matrix), np.float32)
                if name.endswith("k_proj")
                else self._read(f"{name}.bias")
                for name, matrix in zip(names, matrices, strict=True)
            ]
        )

    def _fill_norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read(self, name: str) -> Samples:
        return self._weights[f"model.{name}"]


def _quantise(layer: Any, matrix: Samples) -> None:
    """Scale each row to fill a signed byte. Overwrites ``matrix``."""
    peaks = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    layer.weight_scale = (127 / np.maximum(peaks, 1e-12)).astype(np.float32)
    matrix *= layer.weight_scale[:, np.newaxis]
    layer.weight = np.rint(matrix, out=matrix).astype(np.int8)
