"""Turn a SmolLM2 or SmolLM3 checkpoint into a quantised GGUF file, one tensor at a time."""

import ctypes
import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray

from core.language.decoding import decode
from core.models.embedded.files import TEMPLATE, USE_GGUF, read_json
from core.models.embedded.machine import this_machine
from core.models.weights import Weights
from core.values import LingerError

# Below this many weights a model is quick anyway, and has no accuracy to spare.
FOUR_BITS_FROM = 1_000_000_000
FOUR_BITS = Kind.Q4_K
# Rounding these costs the most accuracy for the least speed.
KEPT_AT_EIGHT_BITS = ("token_embd.", "output.", "attn_v.")
ROWS_PER_TASK = 128

# llama.cpp's name for each way of splitting text, by what marks it in tokenizer.json.
SPLITTERS = {"smollm": '"Digits"', "llama-bpe": r"\\p{N}{1,3}| ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*"}
# SmolLM3's own template opens with the server's date, which isn't the person's and ends the
# prompt's cache each midnight, and "/think" anywhere in a character's description sets it thinking.
SMOLLM3_TEMPLATE = (
    "{%- for message in messages -%}"
    "{{ '<|im_start|>' + message.role + '\\n' }}"
    "{%- if message.role == 'system' -%}"
    "{{ '## Metadata\\n\\nReasoning Mode: /no_think\\n\\n## Custom Instructions\\n\\n' }}"
    "{%- elif message.role == 'assistant' -%}{{ '<think>\\n\\n</think>\\n' }}{%- endif -%}"
    "{{ message.content + '<|im_end|>\\n' }}"
    "{%- endfor -%}"
    "{%- if add_generation_prompt -%}"
    "{{ '<|im_start|>assistant\\n<think>\\n\\n</think>\\n' }}"
    "{%- endif -%}"
)


def convert(source: str, shards: list[str], target: str) -> Iterator[tuple[int, int]]:
    folder = Path(source)
    config = read_json(folder / "config.json")
    weights = Weights(folder / shard for shard in shards)
    writer = gguf.GGUFWriter(target, config["model_type"])  # llama.cpp calls both the same
    _describe_network(writer, config)
    _describe_tokenizer(writer, folder, config)

    naming = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    names = {n: new for n in weights if (new := naming.get_name(n, try_suffixes=(".weight",)))}
    large = sum(int(np.prod(weights.shape(name))) for name in names) >= FOUR_BITS_FROM
    native = _native_quantiser() if large else None
    kinds = {n: _kind(names[n], weights.shape(n), four_bits=bool(native)) for n in names}
    for name, kind in kinds.items():
        shape = gguf.quant_shape_to_byte_shape(weights.shape(name), kind)
        writer.add_tensor_info(names[name], shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    heads = config["num_attention_heads"]
    rotated = {"q_proj": heads, "k_proj": config.get("num_key_value_heads", heads)}
    for done, (name, kind) in enumerate(kinds.items()):
        tensor = weights[name]
        if count := rotated.get(name.split(".")[-2]):
            tensor = _interleaved(tensor, count)
        packed = native(tensor) if native and kind == FOUR_BITS else gguf.quantize(tensor, kind)
        writer.write_tensor_data(packed)
        yield done, len(kinds)
    writer.close()


def _kind(name: str, shape: tuple[int, ...], *, four_bits: bool) -> Kind:
    def divides(kind: Kind) -> bool:
        return len(shape) == 2 and shape[1] % gguf.GGML_QUANT_SIZES[kind][0] == 0

    kept = any(f".{part}" in f".{name}" for part in KEPT_AT_EIGHT_BITS)
    if four_bits and not kept and divides(FOUR_BITS):
        return FOUR_BITS
    return Kind.Q8_0 if divides(Kind.Q8_0) else Kind.F32


def _native_quantiser() -> Callable[[NDArray[np.float32]], NDArray[np.uint8]] | None:
    """llama.cpp's own search for 4-bit scales, which `gguf` lacks. Not every wheel exports it."""
    from xllamacpp import xllamacpp

    quantise = getattr(ctypes.CDLL(xllamacpp.__file__), "ggml_quantize_chunk", None)
    if quantise is None:
        return None
    pointer, count = ctypes.c_void_p, ctypes.c_int64
    quantise.argtypes = [ctypes.c_int, pointer, pointer, count, count, count, pointer]

    def packed(tensor: NDArray[np.float32]) -> NDArray[np.uint8]:
        tensor = np.ascontiguousarray(tensor)
        result = np.empty(gguf.quant_shape_to_byte_shape(tensor.shape, FOUR_BITS), np.uint8)
        rows, width = tensor.shape

        def fill(row: int) -> None:
            some = min(ROWS_PER_TASK, rows - row)
            quantise(FOUR_BITS, tensor[row].ctypes.data, result[row].ctypes.data, 0, some, width, 0)

        with ThreadPoolExecutor(this_machine().threads) as pool:
            list(pool.map(fill, range(0, rows, ROWS_PER_TASK)))
        return result

    return packed


def _interleaved(tensor: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The checkpoint rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(tensor.shape)


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_width = config.get("head_dim") or config["hidden_size"] // heads
    rope = config.get("rope_parameters") or config
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_key_length(head_width)
    writer.add_value_length(head_width)
    writer.add_rope_dimension_count(head_width)
    writer.add_rope_freq_base(float(rope.get("rope_theta", 10_000)))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    splitting = json.dumps(tokenizer.get("pre_tokenizer"))
    splitter = next((name for name, mark in SPLITTERS.items() if mark in splitting), None)
    if not splitter or '"ByteLevel"' not in splitting:
        raise LingerError(f"{folder} splits text unlike SmolLM, so can't be converted. {USE_GGUF}")
    template = read_json(folder / "tokenizer_config.json").get("chat_template")
    if (folder / TEMPLATE).exists():
        template = decode((folder / TEMPLATE).read_bytes())
    if not isinstance(template, str):
        raise LingerError(f"{folder} has no chat template. Choose the model's Instruct version.")

    types = gguf.TokenType
    entries = [(f"[unused{number}]", types.UNUSED) for number in range(config["vocab_size"])]
    for text, number in tokenizer["model"]["vocab"].items():
        entries[number] = (text, types.NORMAL)
    for added in tokenizer.get("added_tokens", ()):
        kind = types.CONTROL if added["special"] else types.USER_DEFINED
        entries[added["id"]] = (added["content"], kind)
    merges = tokenizer["model"]["merges"]
    ends = config["eos_token_id"]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list([text for text, _ in entries])
    writer.add_token_types([kind for _, kind in entries])
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(ends[0] if isinstance(ends, list) else ends)
    writer.add_add_bos_token(False)
    writer.add_chat_template(SMOLLM3_TEMPLATE if config["model_type"] == "smollm3" else template)
