"""A yes or a no to the question that awaits one."""

from collections.abc import Iterator

from core.language.answers import is_firm_yes, is_late_yes, opens_with_yes, yes_or_no
from core.understanding.agenda import Question
from core.understanding.reading import Request


def find(text: str, question: Question | None, *, questioned: bool) -> Iterator[Request]:
    """``questioned`` says that the companion's own last message asked something."""
    if question is None or not question.yes:
        return
    if question.late and question.patient:
        if is_late_yes(text, questioned=questioned):
            yield Request(do="answer", quote=text, text="yes")
    elif (agrees := yes_or_no(text)) is not None:
        unsure = agrees and question.firm and not is_firm_yes(text)
        yield Request(
            do="answer", quote=text, text="unsure" if unsure else "yes" if agrees else "no"
        )
    elif not question.patient and opens_with_yes(text):
        # Taken as talk, it would leave them believing that the thing was done.
        yield Request(do="answer", quote=text, text="unsure")
