"""How fast the embedded model writes on this machine, and the encoder's cost.

python -m benchmarks.embedded [--model NAME] [--rounds 3]
"""

import argparse
import json
import time
from contextlib import closing
from statistics import median

import httpx

from core.models import embedded
from core.models.embedded import files
from core.models.encoder import load_encoder

SYSTEM = "You are a warm, brief companion who listens before giving any advice. " * 16
REPLY_TOKENS = 48
COLUMNS = ("first token, s", "tokens a second", "first token of turn two, s")
Endpoint = tuple[str, str]


def turn(endpoint: Endpoint, messages: list[dict[str, str]], text: str) -> tuple[float, float]:
    """Add one exchange to `messages`. Returns seconds to the first token, and tokens a second."""
    url, key = endpoint
    messages.append({"role": "user", "content": text})
    body = {"messages": messages, "max_tokens": REPLY_TOKENS, "temperature": 0, "stream": True}
    arrivals, reply = [], ""
    with httpx.Client(headers={"Authorization": f"Bearer {key}"}, trust_env=False) as client:
        began = time.perf_counter()
        with client.stream("POST", f"{url}/chat/completions", json=body, timeout=600) as response:
            for line in response.raise_for_status().iter_lines():
                choices = json.loads(line[6:])["choices"] if line.startswith("data: {") else []
                if choices and (piece := choices[0]["delta"].get("content")):
                    arrivals.append(time.perf_counter())
                    reply += piece
    messages.append({"role": "assistant", "content": reply})
    return arrivals[0] - began, (len(arrivals) - 1) / (arrivals[-1] - arrivals[0])


def conversation(endpoint: Endpoint) -> tuple[float, float, float]:
    messages = [{"role": "system", "content": SYSTEM}]
    first, rate = turn(endpoint, messages, "Tell me a long story about a lighthouse keeper.")
    second, _ = turn(endpoint, messages, "That was lovely. What happened the next morning?")
    return first, rate, second


def encoder_cost() -> None:
    encoder = load_encoder()
    for text in ("so tired today", "I had a long day and I don't feel like talking", "word " * 200):
        began = time.process_time()
        for number in range(50):
            encoder.encode([f"{number} {text}"])
        each = (time.process_time() - began) / 50 * 1000
        print(f"encoder, {len(encoder.pieces(f'1 {text}'))} tokens: {each:.1f} ms of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    weights = files.obtain(arguments.model)

    rounds = []
    for _ in range(arguments.rounds):
        with closing(embedded.start(str(weights))) as running:
            rounds.append(conversation((running.base_url, running.api_key)))
    print(f"{arguments.model}, median of {arguments.rounds}")
    for name, column in zip(COLUMNS, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {median(column):.2f}")
    encoder_cost()


if __name__ == "__main__":
    main()
