import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.understanding.quotes import is_own, remainder

ASK = "remind me at 5 to eat"


@pytest.mark.parametrize(
    ("quote", "words"),
    [
        (ASK, "Ugh. Remind me, at 5, to eat!"),
        ("Remind me at 5 to eat.", f"{ASK}"),
        (ASK, f"I'm told it's best, so {ASK}, it's Jo's idea"),
        (ASK, f"> don't skip meals\n{ASK}"),
        ('remind me to say "happy birthday"', "remind me to say “happy birthday” at 9"),
        ("提醒我開會", "明天提醒我开会，谢谢"),
        ("👍", "👍"),
    ],
)
def test_a_tidied_quotation_is_still_theirs(quote, words):
    assert is_own(quote, words)


@pytest.mark.parametrize(
    ("quote", "words"),
    [
        (ASK, "remind me at 6 to eat"),
        ("", ASK),
        ("yes", "my eyes hurt"),
        (ASK, f'she wrote "{ASK}" as if I were her phone'),
        (ASK, f"she wrote ‘{ASK}’ to me"),
        (ASK, f"look:\n> {ASK}"),
        (ASK, f">>> look\n{ASK}"),
        (ASK, f"```\n{ASK}\n```"),
        ("提醒我开会", "他说「提醒我开会」"),
    ],
)
def test_what_they_never_wrote_or_only_passed_on_is_not(quote, words):
    assert not is_own(quote, words)


@given(
    st.lists(st.sampled_from(["tea", "at", "5", "喝茶", "(", "*", "a.b"]), min_size=1, max_size=90)
)
def test_any_stretch_of_their_words_is_theirs_and_leaves_the_rest(words):
    quote = " ".join(["so", *words, "now"])
    assert is_own(quote, f"well {quote} thanks")
    assert remainder(f"well {quote} thanks", [quote]).split() == ["well", "thanks"]
