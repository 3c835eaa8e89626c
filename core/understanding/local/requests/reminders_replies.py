"""A short message that answers a question about a reminder, or corrects the one just set."""

from core.language.answers import yes_or_no
from core.language.dates.find import aligned, answer, lengths, mentions
from core.language.dates.parts import Parts
from core.understanding.agenda import Agenda
from core.understanding.local.requests import reminders_existing as existing
from core.understanding.local.requests import reminders_new as new
from core.understanding.local.requests.reminders_matching import is_everything, numbers, rule, terms
from core.understanding.local.requests.reminders_times import offered, only_time, timed
from core.understanding.reading import Request, RequestName

_LONGEST = 160
_SHORT = 70  # a longer message with a time in it is about something else
_MOST_TERMS = 4  # in an answer to "which one?"
_CANCEL: RequestName = "cancel_reminder"
SETS = ("remind", "write_to_me")


def reply(text: str, agenda: Agenda) -> list[Request]:
    asked = agenda.question
    if not asked or not (about := asked.request) or len(text) > _LONGEST:
        return []
    if about.do not in (*SETS, "change_reminder", "cancel_reminder", "list_reminders"):
        return []
    plain = aligned(text).strip(" .!?。~")
    agrees = yes_or_no(text) or rule("yes_cancel").fullmatch(plain)
    if agrees and about.do == _CANCEL and about.doubt:
        chosen = existing.just_set(agenda)
        return [Request(do=_CANCEL, quote=text, number=n, at=about.at) for n in chosen]
    if asked.text and yes_or_no(text) is False:
        return [Request(do=_CANCEL, quote=text)]
    if (drops := rule("never_mind").match(aligned(text))) and (asked.text or about.do in SETS):
        rest = text[drops.end() :]
        instead = new.spoken(rest, agenda)
        if not (only_time(rest) or existing.change(rest, agenda)) and all(r.text for r in instead):
            return [Request(do=_CANCEL, quote=text[: drops.end()].strip()), *instead]
    if (cancels := rule("cancels_in_context").fullmatch(plain)) and asked.keys:
        which = cancels["which"]
        unnamed = not terms(which) and existing.just_set(agenda)
        if unnamed or is_everything(which) or existing.picked(which, agenda):
            return existing.cancelling(text, which, agenda)
    if existing.shows_list(about):
        return _choice(text, about, agenda) if asked.text else []
    return _time(text, about, agenda) if asked.text else []


def _choice(text: str, about: Request, agenda: Agenda) -> list[Request]:
    """The answer to "which one?"."""
    short = len(terms(text)) <= _MOST_TERMS and new.start_of(text) is None
    chosen = existing.picked(text, agenda) if numbers(text) or short else []
    if about.do == "cancel_reminder":
        return existing.cancelling(text, text, agenda) if chosen or is_everything(text) else []
    request = Request(do=about.do, quote=text, at=about.at, zone=about.zone, repeat=about.repeat)
    return [existing.changing(request, number, about.parts, agenda) for number in chosen]


def _time(text: str, about: Request, agenda: Agenda) -> list[Request]:
    """The answer to "when?"."""
    before = about.parts or Parts()
    said = before if yes_or_no(text) else only_time(text)  # A yes takes the time that was offered.
    if said is None and len(about.choices) == 2 and numbers(text) in ([1], [2]):
        picked = about.choices[numbers(text)[0] - 1]
        said = answer(picked.rpartition("T")[2])
    if said and said is not before and about.choices and said.tomorrow:
        said = said.but(tomorrow=False)  # Said again, it is the one that was shown as tomorrow.
    request = Request(do=about.do, quote=text, text=about.text)
    if about.do not in SETS:
        request = request.model_copy(update={"do": "change_reminder"})
        chosen = existing.just_set(agenda) if said else []
        return [existing.changing(request, number, said, agenda) for number in chosen]
    if said is not None:
        return [timed(request, existing.corrected(before, said), agenda)]
    another = existing.change(text, agenda) or existing.cancel(text, agenda)
    if another or new.start_of(text) is not None:
        return []
    # Several times; or, after a bare "remind me", the task, with or without its time.
    more = new.typed(text, agenda)
    task, has_time = more[0].text, more[0].parts not in (None, Parts())
    if task and about.text and (said := _some_time(text)):
        return [offered(timed(request, existing.corrected(before, said), agenda))]
    if task and (about.text or not (has_time or rule("is_task").match(aligned(text)))):
        return []
    if not task and len(more) < 2:
        return []
    request = request.model_copy(update={"text": about.text or task})
    return [timed(request, before.corrected(each.parts or Parts()), agenda) for each in more]


def afterthought(text: str, agenda: Agenda) -> list[Request]:
    """A time and a word such as "no" or "later", just after one was set or rang."""
    chosen, plain = existing.just_set(agenda), None
    item = agenda.reminders[chosen[0] - 1] if chosen else existing.just_rang(agenda)
    if item is None or not (said := (plain := only_time(text)) or _some_time(text)):
        return []
    folded, asked = aligned(text), agenda.question
    before = asked.request.parts if chosen and asked and asked.request else None
    # A bare time corrects an hour that was only a guess. Any other must be said to be wrong.
    guessed = before and before.hour is None and before.seconds is None
    if not (rule("second_thought").search(folded) or (guessed and plain and said.hour is not None)):
        return []
    if not chosen or (rule("snooze_word").search(folded) and not rule("corrects").search(folded)):
        again = timed(Request(do="remind", quote=text, text=item.text or None), said, agenda)
        return [again if plain else offered(again)]
    request = Request(
        do="change_reminder", quote=text, number=chosen[0] if len(chosen) == 1 else None
    )
    if said.seconds and rule("shift_word").search(folded):  # From now, or from its time?
        return [request.model_copy(update={"doubt": "when"})]
    if plain and request.number:
        return [existing.changing(request, request.number, said, agenda)]
    return [offered(request.model_copy(update={"parts": said}))]


def _some_time(text: str) -> Parts | None:
    """The last time still to come in a short message. "Today" and "tonight" are only talk."""
    folded = aligned(text) if len(text) <= _SHORT else ""
    found = (each.parts for each in reversed(mentions(folded) or lengths(folded)))
    return next((p for p in found if not p.past and (p.days != 0 or p.hour is not None)), None)
