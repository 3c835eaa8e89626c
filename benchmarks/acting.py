"""Are requests in plain words done right, and is nothing done that wasn't asked for?

    python -m benchmarks.acting [CASES] [--transcript FILE]

It uses the model in the settings, or the rules alone with LOCAL_MODEL=none. Each case is a chat of
its own, judged by what is stored when it ends. The cases are model-written.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from sqlmodel import select

from bot.settings import load_settings
from core.companion import open_companion
from core.features.checkins.stored import notes_of, state_of
from core.features.memory.current_facts import read_facts
from core.features.reminders.stored import entries
from core.store.checkins import Plan
from core.store.tables import Account, Conversation, Message
from core.store.tables.handover import Handover

ZONE = ZoneInfo("Europe/London")
START = datetime(2027, 3, 10, 12, tzinfo=ZONE)
USER, AT_ONCE = "Sam", 150


def occurrences(schedule):
    found = []
    while schedule and len(found) < 3:
        found.append(f"{schedule.first(ZONE).astimezone(ZONE):%Y-%m-%dT%H:%M}")
        schedule = schedule.after(schedule.first(ZONE), ZONE)
    return found


def stored(session):
    person = session.get_one(Account, ("terminal", USER)).person_id
    chat = session.exec(select(Conversation.id).where(Conversation.person_id == person)).first()
    checkins = state_of(session, person)
    facts = read_facts(session, chat).of(person) if chat else []
    return {
        "reminders": [
            (
                each.reminder.what.lower(),
                occurrences(each.reminder.schedule),
                each.reminder.composed,
            )
            for each in entries(session, person)
        ],
        "plans": [
            (note.text.lower(), f"{note.start:%Y-%m-%d}")
            for note in notes_of(session, chat)
            if isinstance(note, Plan)
        ],
        "facts": " | ".join(known.claim.text.lower() for known in facts),
        "history": " | ".join(session.exec(select(Message.text))).lower(),
        "space": checkins.contact.space is not None,
        "checkins": checkins.opted_in,
        "human": any(case.consented_at for case in session.exec(select(Handover))),
    }


def all_match(wanted, found, matches):
    return len(wanted) == len(found) and all(any(matches(w, f) for f in found) for w in wanted)


def faults(case, state, last):
    expect = case["expect"]
    right = {
        "reminders": all_match(
            expect.get("reminders", []),
            state["reminders"],
            lambda w, f: w["about"] in f[0] and (w["next"], w.get("own_words", False)) == f[1:],
        ),
        "plans": case["kind"] not in ("plan", "outcome")
        or all_match(
            expect.get("plans", []),
            state["plans"],
            lambda w, f: w["about"] in f[0] and w["on"] == f[1],
        ),
        "kept": all(word in state["facts"] for word in expect.get("kept", ())),
        "gone": not any(w in state["facts"] + state["history"] for w in expect.get("gone", ())),
        "space": state["space"] == expect.get("space", False),
        "checkins": state["checkins"] == expect.get("checkins", "/checkins on" in case["steps"]),
        "human": state["human"] == expect.get("human", False),
        "says": all(word.lower() in last.lower() for word in expect.get("says", ())),
    }
    return [name for name, holds in right.items() if not holds]


async def play(case, settings, places):
    now, lines, last, done = START, [], "", []
    async with places:
        with tempfile.TemporaryDirectory() as folder:
            own = {"data_dir": Path(folder), "timezone": ZONE.key, "human_takeover": True}
            async with open_companion(settings.model_copy(update=own), now) as companion:
                await companion.say("/start", at=now)  # An admin, for whoever asks for a human.
                for step in case["steps"]:
                    if isinstance(step, str):
                        lines.append(f"person: {step}")
                        things = await companion.say(step, user=USER, at=now)
                    else:
                        lines.append(f"({step} minutes pass)")
                        things = await companion.wait(now := now + timedelta(minutes=step))
                    for said in (each for each in things if each.user == USER):
                        shown = said.as_json()
                        lines += [f"{shown['author'] or said.kind}: {m}" for m in said.messages]
                        done += [r["do"] for r in shown["requests"] or () if r["status"] == "done"]
                        last = last if said.kind == "notice" else "\n".join(said.messages)
                state = await companion._services.store.read(stored)
    wrong = faults(case, state, last)
    # A plan is only told, and may be told in passing in any case.
    if case["kind"] == "none" and set(done) - {"plan", "outcome"}:
        wrong.append("unasked")
    del state["history"]
    return {"kind": case["kind"], "wrong": wrong, "done": done, "state": state, "lines": lines}


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).with_name("acting-cases.jsonl")
    parser.add_argument("cases", nargs="?", type=Path, default=default)
    parser.add_argument("--transcript", type=Path, help="where to write each chat and its faults")
    given = parser.parse_args()
    cases = [json.loads(line) for line in given.cases.read_text("utf-8").splitlines()]
    settings = load_settings()
    places = asyncio.Semaphore(AT_ONCE if settings.openai_model else 1)
    results = await asyncio.gather(*(play(case, settings, places) for case in cases))
    if given.transcript:
        lines = (json.dumps(result, ensure_ascii=False) + "\n" for result in results)
        given.transcript.write_text("".join(lines), "utf-8")
    totals = Counter(result["kind"] for result in results)
    right = Counter(result["kind"] for result in results if not result["wrong"])
    for kind, total in totals.items():
        print(f"{kind:12} {right[kind]:3} of {total}")
    asked = totals.total() - totals["none"]
    print(f"requests done right: {right.total() - right['none']} of {asked}")
    print(
        f"look-alikes that changed something: {totals['none'] - right['none']} of {totals['none']}"
    )


if __name__ == "__main__":
    asyncio.run(main())
