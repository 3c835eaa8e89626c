"""Everything that the page says. It is sent in every language, as a JavaScript module."""

import json

from core.features.admin.labels import LABELS
from core.language.catalogue import Language, Text, languages
from core.language.tags import language_name

NO_SCRIPT = Text("The dashboard needs JavaScript.")

# The page fills in the values. KEY_one stands in for KEY when n is 1.
WORDS = {
    "conversations": Text("Conversations"),
    "analytics": Text("Analytics"),
    "experiments": Text("Experiments"),
    "playground": Text("Playground"),
    "pages": Text("Pages"),
    "skip": Text("Skip to the content"),
    "language": Text("Language"),
    "theme": Text("Switch between light and dark"),
    "simulated": Text("Simulated data"),
    "simulated_note": Text("Nobody here is real, and none of your data is read."),
    "offline": Text("Can't reach the dashboard. It will try again."),
    "refused": Text("The dashboard couldn't accept that."),
    "locked": Text("This dashboard needs its token"),
    "locked_note": Text(
        "Open the address that Linger printed when it started, or paste the token here."
    ),
    "wrong_token": Text("That token doesn't open it. There is a new one at each start."),
    "token": Text("Token"),
    "open": Text("Open"),
    "export_csv": Text("Download as CSV"),
    "ms": Text("{n} ms"),
    "seconds": Text("{n} s"),
    "just_now": Text("just now"),
    "search": Text("Search by name"),
    "persona": Text("Persona"),
    "platform": Text("Platform"),
    "all_personas": Text("All personas"),
    "all_platforms": Text("All platforms"),
    "live": Text("{n} conversations · live"),
    "live_one": Text("{n} conversation · live"),
    "newer": Text("Newer"),
    "older": Text("Older"),
    "no_match": Text("Nobody matches."),
    "no_conversations": Text("No conversations yet"),
    "no_conversations_note": Text(
        "Say something to your bot, or talk in the terminal, and it will appear here."
    ),
    "or_demo": Text("For a first look with simulated people:"),
    "try_playground": Text("Try the playground"),
    "gone": Text("This conversation is gone"),
    "gone_note": Text("It may have been erased."),
    "unnamed": Text("Conversation {n}"),
    "group": Text("Group"),
    "turn_count": Text("{n} turns"),
    "turn_count_one": Text("{n} turn"),
    "they_feel": Text("They feel"),
    "they_felt": Text("They last felt"),
    "companion_is": Text("{name} is"),
    "at_rest": Text("near its baseline"),
    "since": Text("began {when}"),
    "stage": Text("Relationship"),
    "intimacy": Text("intimacy {n}"),
    "next_checkin": Text("Next check-in"),
    "none_planned": Text("None planned"),
    "never_in_groups": Text("never in a group"),
    "mood_of": Text("{name}'s mood"),
    "mood_note": Text("Long silences are shortened"),
    "arc": Text("Their emotion"),
    "arc_note": Text("Bars are each message's reading; the line is the arc, which fades"),
    "now": Text("now"),
    "turns": Text("Turns"),
    "turns_note": Text("Open one to see why it answered as it did"),
    "hidden_words": Text("Words are hidden. DASHBOARD_TEXT shows them"),
    "ledger": Text("Ledger"),
    "audit": Text("Audit trail"),
    "nothing_yet": Text("Nothing yet."),
    "reading": Text("Reading"),
    "rule": Text("Route"),
    "directive": Text("Directive"),
    "self_check": Text("Self-check"),
    "mood": Text("Mood"),
    "costs": Text("Timings and tokens"),
    "recalled": Text("Recalled"),
    "record": Text("The whole record"),
    "liked_reply": Text("Liked"),
    "disliked_reply": Text("Disliked"),
    "passed": Text("passed as written"),
    "unchecked": Text("not a model's words"),
    "confidence": Text("{n} sure"),
    "replies": Text("Replies"),
    "in_conversations": Text("in {n} conversations"),
    "in_conversations_one": Text("in {n} conversation"),
    "rated_well": Text("Rated well"),
    "of_reactions": Text("of {n} reactions"),
    "of_reactions_one": Text("of {n} reaction"),
    "answered": Text("Check-ins answered"),
    "of_sent": Text("of {n} sent"),
    "latency": Text("Time to reply"),
    "slowest": Text("95% within {n}"),
    "cost": Text("Cost"),
    "tokens": Text("Tokens"),
    "token_count": Text("{n} tokens"),
    "with_background": Text("{n} in all, with background work"),
    "referrals": Text("Crisis referrals"),
    "referrals_note": Text("counted without names"),
    "unfiltered": Text("of all personas and platforms"),
    "period": Text("Period"),
    "24h": Text("24 hours"),
    "7d": Text("7 days"),
    "30d": Text("30 days"),
    "90d": Text("90 days"),
    "365d": Text("A year"),
    "all": Text("All"),
    "counting": Text("Still counting, so the figures aren't final."),
    "no_turns": Text("Nothing in this period"),
    "no_turns_note": Text("Choose a longer one, or come back after a few conversations."),
    "volume": Text("Messages, by how people felt"),
    "by_hour": Text("By the hour"),
    "by_day": Text("By UTC day"),
    "by_days": Text("Every {n} days"),
    "median": Text("median"),
    "p95": Text("95th percentile"),
    "routes": Text("What followed each way of answering"),
    "routes_note": Text(
        "Over the next three turns within an hour. People who feel low tend to lift anyway, so "
        "compare routes by experiment."
    ),
    "carried_on": Text("Carried on"),
    "repair_followed": Text("Repair followed"),
    "feeling_moved": Text("Feeling moved"),
    "reactions": Text("Reactions"),
    "emotions": Text("Emotions"),
    "intents": Text("Intents"),
    "authors": Text("Who wrote the replies"),
    "fallbacks": Text("Fallbacks"),
    "fallbacks_note": Text("Steps that failed or ran late"),
    "no_fallbacks": Text("None."),
    "others": Text("{n} others"),
    "others_one": Text("{n} other"),
    "experiments_note": Text(
        "Each person counts once, by how their feeling moved and how they rated the replies, "
        "and never by time spent. Look as often as you like: the intervals stay valid."
    ),
    "no_experiments": Text("No experiments yet"),
    "no_experiments_note": Text(
        "To try another way of answering, save a file like this one and name it in EXPERIMENTS."
    ),
    "experiment_note": Text("{route} · each person is followed for {n} days"),
    "experiment_note_one": Text("{route} · each person is followed for {n} day"),
    "variant": Text("Variant"),
    "control": Text("Control: as it is"),
    "people": Text("People"),
    "of_enrolled": Text("of {n}"),
    "score": Text("Score"),
    "rating": Text("Rating"),
    "against_control": Text("Against the control"),
    "running": Text("No winner yet"),
    "control_wins": Text("Best as it is"),
    "held": Text("Won, but held back"),
    "proposed": Text("Has a winner"),
    "applied": Text("Applied"),
    "rolled_back": Text("Rolled back"),
    "running_note": Text(
        "A variant wins once its whole interval is above zero, with at least {n} people in each"
        " arm."
    ),
    "control_wins_note": Text("Every variant did worse than the route as it is."),
    "proposed_note": Text("{name} did better. To give it to everyone:"),
    "automatic_note": Text("{name} did better, and the bot will apply it within a few minutes."),
    "applied_note": Text("Everyone now gets {name}. To take it back:"),
    "rolled_back_note": Text("{name} was taken back, and won't be applied again."),
    "rated_worse": Text("{name} scored higher, but people rate it lower."),
    "feel_worse": Text("{name} scored higher, but people feel worse after it."),
    "more_repairs": Text("{name} scored higher, but more repairs follow it."),
    "too_soon": Text("{name} did better, but this route was changed in the last seven days."),
    "tunings": Text("Changes made"),
    "experiment": Text("Experiment"),
    "by": Text("By"),
    "automatic": Text("automatically"),
    "by_hand": Text("by hand"),
    "playground_note": Text(
        "The real core, on a database that is thrown away. Nothing here is kept."
    ),
    "own_lines": Text("Replies are the persona's own lines"),
    "model_lines": Text("Replies come from {name}"),
    "message": Text("Message"),
    "message_hint": Text("Say something, or paste a script: one message a line"),
    "send": Text("Send"),
    "start_again": Text("Start again"),
    "let_time_pass": Text("Let time pass"),
    "wait_60": Text("1 hour"),
    "wait_540": Text("9 hours"),
    "wait_4320": Text("3 days"),
    "say_something": Text("Watch the mood move"),
    "say_something_note": Text("Write a message, or play one of these."),
    "chart_waits": Text("The chart begins with the first message."),
    "thinking": Text("Answering…"),
    "bad_line": Text("Line {n} is too long, waits too long, or isn't valid JSON."),
    "too_many": Text("A script takes up to {n} lines at once."),
    "session_over": Text("That session is over. Start again."),
    "busy": Text("The playground is busy. Try again in a moment."),
    "quarrel": Text("A quarrel, and making up"),
    "quarrel_script": Text(
        "You're the best\n"
        "You never listen to me!\n"
        "+9h\n"
        "morning\n"
        "I'm sorry I snapped at you\n"
        "I brought you a flower"
    ),
    "hard_day": Text("A hard day"),
    "hard_day_script": Text(
        "hi\n"
        "I failed my driving test again\n"
        "So tired, I don't feel like talking\n"
        "+12h\n"
        "I feel much better today"
    ),
    "sweet": Text("Sweet talk"),
    "sweet_script": Text(
        "You're really sweet\nI love you, you know\n+2h\nI have a date with someone else tonight"
    ),
}


def module() -> str:
    return f"export default {json.dumps({each: _catalogue(each) for each in languages()})};"


def _catalogue(language: Language) -> dict[str, object]:
    return {
        "name": language_name(language, language),
        "words": {key: text(language) for key, text in WORDS.items()},
        "labels": {key: text(language) for key, text in LABELS.items()},
    }
