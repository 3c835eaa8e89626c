"""Asking in plain words to see, keep or erase memories, and standing wishes."""

import re
from collections.abc import Iterator
from datetime import date

from core.language.patterns import Pattern, words
from core.language.statements import Clause, clauses, is_unasserted, sentences
from core.language.text import fold
from core.understanding.agenda import Agenda
from core.understanding.local.requests.memory_wishes import wishes_in
from core.understanding.reading import Extent, Request

LONGEST_SENTENCE = 600
MOST_COMMAS = 8  # how far into a sentence a request is looked for

_HINT = Pattern("memory_requests.hint")
_LIST = Pattern("memory_requests.list")
_REMEMBER = Pattern("memory_requests.remember")
_POLITE_QUESTION = Pattern("memory_requests.polite_question")
_FORGET = Pattern("memory_requests.forget")
_NOT_A_MEMORY = Pattern("memory_requests.not_a_memory")
_EVERYTHING = Pattern("memory_requests.everything")
_EVERYTHING_WORDS = "memory_requests.everything_words"
_LAST_MESSAGE = Pattern("memory_requests.last_message")
_PADDED = Pattern("memory_requests.padded")
_QUESTION_ENDING = Pattern("memory_search.question_ending")

_PAUSE = re.compile(r"[,;]\s*|\s[-–]+\s|\s?—\s?")
_END = " .!?。！？~～"


def find(text: str, agenda: Agenda) -> Iterator[Request]:
    return requests_in(text, agenda.now.astimezone(agenda.zone).date())


def requests_in(text: str, today: date) -> Iterator[Request]:
    for written in map(str.strip, sentences(text)):
        sentence = Clause(written, fold(written))
        if len(written) > LONGEST_SENTENCE or not _HINT.search(sentence.folded):
            continue
        if request := _to_see_or_forget(sentence) or _to_remember(sentence, text):
            yield request
    for clause in clauses(text):
        yield from wishes_in(clause, today)


def what_to_forget(text: str) -> tuple[Extent | None, str]:
    """Everything, the last message, or else the subject without the words around it."""
    subject = fold(text).strip(_END + "\"'")
    while True:
        if _EVERYTHING.fullmatch(subject) or subject in words(_EVERYTHING_WORDS):
            return "everything", ""
        if _LAST_MESSAGE.fullmatch(subject):
            return "last_message", ""
        padded = _PADDED.fullmatch(subject)
        if padded is None:
            return None, subject
        subject = padded["text"]


def _to_see_or_forget(sentence: Clause) -> Request | None:
    """Either is a whole clause, or a run of them: "sorry, forget what I said about Tom, please"."""
    folded = sentence.folded.rstrip(_END)
    pauses = list(_PAUSE.finditer(folded))[:MOST_COMMAS]
    for start in (0, *(pause.end() for pause in pauses)):
        if is_unasserted(folded[:start].rstrip()):
            break
        for end in (*(pause.start() for pause in pauses if pause.start() > start), len(folded)):
            part = folded[start:end]
            quote = sentence.original(start, end)
            quote = quote if quote in sentence.words else sentence.words
            if _LIST.fullmatch(part):
                return Request(do="list_memories", quote=quote)
            if (asked := _FORGET.fullmatch(part)) and not _NOT_A_MEMORY.search(part):
                if asked["number"]:
                    return Request(do="forget", quote=quote, number=int(asked["number"]))
                if asked["text"] in words(_EVERYTHING_WORDS) and end < len(folded):
                    continue  # "Forget everything, let's go out"
                extent, subject = what_to_forget(asked["text"])
                return Request(do="forget", quote=quote, text=subject or None, kind=extent)
    return None


def _to_remember(sentence: Clause, text: str) -> Request | None:
    folded = sentence.folded.rstrip(_END)
    match = _REMEMBER.fullmatch(folded)
    asks = "?" in sentence.folded or _QUESTION_ENDING.search(folded)
    if not match or (asks and not _POLITE_QUESTION.match(folded)):
        return None
    quote, kept = sentence.words, sentence.original(*match.span("text"))
    if match["rest"]:  # After a colon, it is all the rest of the message.
        quote = text[text.find(quote) :].rstrip()
        kept = re.split("[:：]", quote, maxsplit=1)[-1].strip().rstrip(_END)
    return Request(do="remember", quote=quote, text=kept) if kept else None
