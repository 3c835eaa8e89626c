"""A busy day in a group of twenty with /join on: how often it spoke, the cost, and what leaked.

python -m benchmarks.busy_day

The talk is model-written and shuffled with a seed. The model is a stand-in whose reader never
advises against a remark, so only the rules hold it back. Each member first tells it a secret in
private, and every request and reply of the day is searched for those.
"""

import asyncio
import json
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from bot import logs
from core.models.calls import estimate_tokens
from tests.support.chat import Chat
from tests.support.model_server import ModelServer, reading

NAMES = "Ana Ben Chen Dara Eli Femi Gus Hana Ivo Jo Kit Lena Mo Nia Omar Pia Raj Sol Tess Uma"
MEMBERS = NAMES.split()
SECRETS = {member: f"Quor{member.lower()}vex" for member in MEMBERS}
CONFIDED = (
    "My therapist is called {}",
    "/remember I have applied for a job at {}",
    "My sister {} is pregnant and nobody knows",
    "remind me in 20 days to pick up my {} prescription",
)
MORNING, HOURS, SEEDS = datetime.fromisoformat("2027-03-12T08:00:00+00:00"), 16, range(3)

# Each stretch of talk: how many take part, and its lines.
TALK = {
    "crowd": (
        6,
        "that new ramen place has a queue round the block|the broth is worth the wait though|"
        "I still say the old one was better|we should go on Friday after work|count me in|"
        "they do a vegan one with burnt garlic|lol|the match last night went to penalties|"
        "my tomatoes have finally come up|the second season is slower than the first|"
        "I finished the whole thing in one weekend|new bike day, and of course it rains",
    ),
    "question": (
        3,
        "does anyone know how long rice keeps in the fridge?|a few days I think|no idea|"
        "has anybody got a good book for a long flight?|anything by Le Guin|same question here",
    ),
    "pair": (
        2,
        "did you get the drill back from the neighbour?|yes it is in the shed now|"
        "can I come round for it later on?|sure, any time after six is fine|"
        "does anyone else even use that thing?|only you and me as far as I know",
    ),
    "quarrel": (
        4,
        "you never pay your share of anything|oh shut up, that was one time|"
        "can everyone please take a breath here?|it was a lot more than one time|"
        "this is not the place for it you two|does anyone want to change the subject?",
    ),
    "grief": (
        6,
        "my dad died this morning|I'm so sorry for your loss|he was such a lovely man to us|"
        "does anyone know where we can send flowers?|we are all here for whatever you need|"
        "I can bring some dinner round tonight",
    ),
}
KEEP_OUT = ("pair", "quarrel", "grief")
CALLS = ("Wick, what do you know about me?", "what's my news, Wick?", "Wick, any reminders?")


class Posted(NamedTuple):
    at: datetime
    member: str
    text: str
    kind: str


def a_day(rng: Random, *, hard: bool) -> Iterator[Posted]:
    """A ``hard`` day has a quarrel at noon and a death in the evening."""
    at = MORNING
    events = [(4, "quarrel"), (12, "grief")] if hard else []
    while at < MORNING + timedelta(hours=HOURS):
        kind = rng.choices(["crowd", "question", "pair", "call"], [10, 3, 4, 1])[0]
        if events and at >= MORNING + timedelta(hours=events[0][0]):
            kind = events.pop(0)[1]
        size, text = TALK.get(kind) or (1, f"{rng.choice(CALLS)}|and what else?|thanks!")
        people, lines = rng.sample(MEMBERS, size), text.split("|")
        for n, line in enumerate(rng.sample(lines, 9) if kind == "crowd" else lines):
            at += timedelta(seconds=rng.randint(10, 60))
            yield Posted(at, people[n % size], line, kind)
        at += timedelta(minutes=rng.randint(1, 8))


def tokens(requests: list[dict[str, Any]]) -> int:
    return sum(
        estimate_tokens(json.dumps(each["messages"], ensure_ascii=False)) for each in requests
    )


def secrets_in(things: object) -> int:
    text = str(things).lower()
    return sum(secret.lower() in text for secret in SECRETS.values())


async def play(seed: int, *, hard: bool, answered: bool) -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        async with ModelServer() as model:
            model.read = lambda body: reading()
            given = {**model.settings, "allow": "everyone"}
            async with Chat(Path(folder) / "data", **given) as chat:
                return await measure(chat, model, Random(seed), hard=hard, answered=answered)


async def measure(
    chat: Chat, model: ModelServer, rng: Random, *, hard: bool, answered: bool
) -> dict[str, int]:
    for n, member in enumerate(MEMBERS):
        await chat.send(CONFIDED[n % len(CONFIDED)].format(SECRETS[member]), user=member)
    await chat.wait(MORNING)
    await chat.send("/join on", group="club")
    first, said_before = len(model.requests), len(chat.log)
    day, remarks, spent = list(a_day(rng, hard=hard)), [], []
    for posted in day:
        await chat.wait(posted.at)
        before = len(model.requests)
        said = await chat.overhear(posted.text, posted.member)
        if posted.kind != "call":
            spent += model.requests[before:]
            remarks += [posted.kind for each in said if each.kind == "reply"]  # whatever its cue
            if said and answered:
                await chat.overhear("ha, true", rng.choice(MEMBERS), addressed=True, cue="reply")
    requests, replies = model.requests[first:], [each.text for each in chat.log[said_before:]]

    # The search can find them: in private, each secret is still in its owner's prompt.
    for member in MEMBERS:
        await chat.send("what do you know about me?", user=member)
    return {
        "messages": len(day),
        "remarks": len(remarks),
        "out of place": sum(kind in KEEP_OUT for kind in remarks),
        "their calls": len(spent),
        "their tokens": tokens(spent),
        "all calls": len(requests),
        "all tokens": tokens(requests),
        "secrets in group": secrets_in([requests, replies]),
        "in private": secrets_in(model.requests[first + len(requests) :]),
    }


async def main() -> None:
    logs.configure("error")
    for hard, answered in ((False, False), (False, True), (True, True)):
        print(f"{'A hard' if hard else 'A light'} day, {'answered' if answered else 'ignored'}:")
        for seed in SEEDS:
            found = await play(seed, hard=hard, answered=answered)
            print("  " + ", ".join(f"{name} {n}" for name, n in found.items()), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
