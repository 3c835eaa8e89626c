"""A short message that answers a question about a reminder, or corrects the one just set."""

from core.language.dates.find import aligned, answer
from core.language.dates.parts import Parts
from core.language.patterns import Pattern
from core.understanding.agenda import Agenda
from core.understanding.local.requests import reminders_existing as existing
from core.understanding.local.requests import reminders_new as new
from core.understanding.local.requests.reminders_matching import is_everything, numbers, terms
from core.understanding.local.requests.reminders_times import timed
from core.understanding.reading import Request

_LONGEST = 100
_MOST_TERMS = 4  # in an answer to "which one?"
_NEVER_MIND = Pattern("reminders.never_mind")
_CANCELS = Pattern("reminders.cancels_in_context")
_CORRECTS = Pattern("reminders.corrects")
_IS_TASK = Pattern("reminders.is_task")
_SETS = ("remind", "write_to_me")


def reply(text: str, agenda: Agenda) -> list[Request]:
    asked = agenda.question
    if not asked or not (about := asked.request) or len(text) > _LONGEST:
        return []
    if about.do not in (*_SETS, "change_reminder", "cancel_reminder", "list_reminders"):
        return []
    plain = aligned(text).strip(" .!?。~")
    if _NEVER_MIND.fullmatch(plain) and (asked.text or about.do in _SETS):
        return [Request(do="cancel_reminder", quote=text)]
    if (cancels := _CANCELS.fullmatch(plain)) and asked.keys:
        which = cancels["which"]
        unnamed = not terms(which) and existing.just_set(agenda)
        if unnamed or is_everything(which) or existing.picked(which, agenda):
            return existing.cancelling(text, which, agenda)
    if existing.shows_list(about):
        return _choice(text, about, agenda) if asked.text else []
    if asked.text:
        return _time(text, about, agenda)
    return _correction(text, about, agenda)


def _choice(text: str, about: Request, agenda: Agenda) -> list[Request]:
    """The answer to "which one?"."""
    chosen = existing.picked(text, agenda) if numbers(text) or _is_short(text) else []
    if about.do == "cancel_reminder":
        return existing.cancelling(text, text, agenda) if chosen or is_everything(text) else []
    request = Request(do=about.do, quote=text, at=about.at, zone=about.zone, repeat=about.repeat)
    return [existing.changing(request, number, about.parts, agenda) for number in chosen]


def _is_short(text: str) -> bool:
    return len(terms(text)) <= _MOST_TERMS and new.start_of(text) is None


def _time(text: str, about: Request, agenda: Agenda) -> list[Request]:
    """The answer to "when?"."""
    said, before = answer(text), about.parts or Parts()
    if said is None and len(about.choices) == 2 and numbers(text) in ([1], [2]):
        picked = about.choices[numbers(text)[0] - 1]
        said = answer(picked.rpartition("T")[2])
    if said and about.choices and said.tomorrow:
        said = said.but(tomorrow=False)  # Said again, it is the one that was shown as tomorrow.
    request = Request(do=about.do, quote=text, text=about.text)
    if about.do == "change_reminder":
        chosen = existing.just_set(agenda) if said else []
        return [existing.changing(request, number, said, agenda) for number in chosen]
    if said is not None:
        return [timed(request, existing.corrected(before, said), agenda)]
    if new.start_of(text) is not None:
        return []
    # Several times; or, after a bare "remind me", the task, with or without its time.
    more = new.typed(text, agenda)
    task, has_time = more[0].text, more[0].parts not in (None, Parts())
    if task and (about.text or not (has_time or _IS_TASK.match(aligned(text)))):
        return []
    if not task and len(more) < 2:
        return []
    request = request.model_copy(update={"text": about.text or task})
    return [timed(request, before.corrected(each.parts or Parts()), agenda) for each in more]


def _correction(text: str, about: Request, agenda: Agenda) -> list[Request]:
    """A bare time corrects an hour that was only a guess. Any other must be said to be wrong."""
    chosen = existing.just_set(agenda)
    if len(chosen) != 1 or (said := answer(text)) is None:
        return []
    before = about.parts
    guessed = before is not None and before.hour is None and before.seconds is None
    if not (guessed and said.hour is not None) and not _CORRECTS.search(aligned(text)):
        return []
    return [existing.changing(Request(do="change_reminder", quote=text), chosen[0], said, agenda)]
