"""Reasoning that a model leaves in the text of its answer, in each family's markup."""

import re

_TAGS = "(?:seed:)?(?:think|thinking|thought|reasoning)"
_OPENS = (
    rf"<{_TAGS}>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>"
    r"|<\|channel\|?>(?:analysis|commentary|thought)"
)
_CLOSES = (
    rf"</{_TAGS}>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought)\|>|<channel\|>"
    r"|<\|channel\|>final(?:<\|message\|>)?|\Aanalysis.*?assistantfinal"
)
_WHOLE = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.DOTALL | re.IGNORECASE)
_END = re.compile(_CLOSES, re.DOTALL | re.IGNORECASE)
# Some families mark the answer too.
_ANSWER = re.compile(
    r"</?final>|<\|(?:(?:START|END)_RESPONSE|(?:begin|end)_of_(?:solution|box))\|>", re.IGNORECASE
)


def spoken(text: str) -> str:
    """Drop what a model thought aloud, whether or not both of its tags are there."""
    text = text.strip()
    if text.startswith("{"):  # A tag inside an object is a quotation of the person.
        return text
    return _ANSWER.sub("", _END.split(_WHOLE.sub("", text))[-1]).strip()


def has_end(text: str) -> bool:
    return _END.search(text) is not None


def lacks_opening(text: str) -> bool:
    """Some chat templates write the opening tag themselves, so only the closing one comes back."""
    return not text.lstrip().startswith("{") and has_end(_WHOLE.sub("", text))
