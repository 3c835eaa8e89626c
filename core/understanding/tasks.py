"""Reading the task of a reminder as something that the person means to do."""

from collections.abc import Iterable

from core.language.catalogue import Text, languages
from core.safety.screen import screen
from core.understanding.reading import Request

_INTENDS = Text("I'm going to {task}")


def is_alarming(requests: Iterable[Request]) -> bool:
    """Whether a task would be a crisis if it were said in the first person."""
    tasks = (
        each.text for each in requests if each.do in ("remind", "change_reminder", "write_to_me")
    )
    return any(
        screen(_INTENDS(language, task=task)).action == "crisis_support"
        for task in tasks
        if task
        for language in languages()
    )
