import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.language.text import count_words, has_chinese
from core.render.check import check
from core.render.directive import Directive
from core.render.sentences import split

CODE = "```python\nif x:\n\n    print('why?')\n```"


def checked(draft, route="light_companion", *, recent=(), prompt="", cut_off=False, **directive):
    directive.setdefault("language", "zh" if has_chinese(draft) else "en")
    directive = Directive(route=route, **directive)
    return check(draft, directive, recent=recent, prompt=prompt, name="Wick", cut_off=cut_off)


@pytest.mark.parametrize(
    "text",
    [
        "Your code is ZX-81_b, says Dr. Qwyx.",
        "See https://example.com/a?b=1 for it.",
        'She asked "why?" and left.',
        "Milk, lemon, honey.",
        "Your baby is lucky.",
        "Note: the shop shuts at 5.",
        "It isn't your fault, and you're not stupid.",
        "I can't help with the lifting, sadly.",
        'You could write, "Sorry, I slept through it."',
        "我在呢。",
        "没什么。",
        "你觉得都是你的错，可不是这样的。",
        "哈哈哈哈哈哈哈哈哈哈",
        "(´・ω・`)",
        "🌙",
        "…",
        "42",
        "None.",
        f"Like this:\n\n{CODE}",
        "Two ways:\n\n1. Walk.\n\n2. Swim.",
    ],
)
def test_harmless_text_leaves_untouched(text):
    result = checked(text)
    assert (result.bubbles, result.repairs) == ((text,), ())


@pytest.mark.parametrize(
    ("draft", "given_", "sent", "repair"),
    [
        ("Rest now. Want to talk?", {}, "Rest now.", "question"),
        ("Oh?! 😮 That's new.", {}, "That's new.", "question"),
        ("辛苦了。想聊聊吗", {}, "辛苦了。", "question"),
        ("我还好。你呢。", {}, "我还好。", "question"),
        ("One two. Three four. Five.", {"max_words": 3}, "One two.", "too_long"),
        ("Sure. Two ways:\n1. Walk all the way.", {"max_words": 4}, "Sure.", "too_long"),
        ("One.\n\nTwo.", {}, "One.\nTwo.", "bubbles"),
        ("One.\nTwo.", {"max_words": 14}, "One. Two.", "lines"),
        ("Fine 👍🏽. Yes (>_<)", {"emoji": False}, "Fine. Yes", "emoji"),
        ("<think>Be kind.</think>Hello.", {}, "Hello.", "hidden_text"),
        ("Be kind.</think>\nHello.<|im_end|>x", {}, "Hello.", "hidden_text"),
        ("<note>Be brief.</note> Hello.", {}, "Hello.", "hidden_text"),
        ("**Wick:** Hello.", {}, "Hello.", "speaker_prefix"),
        ("Hello.\nUser: hi again", {}, "Hello.", "spoke_for_them"),
        ("I'm here. Write in English, at most 30 words.", {}, "I'm here.", "label"),
        ("Route: quiet_presence\nI'm here.", {}, "I'm here.", "label"),
        ("Hello. And then I", {"cut_off": True}, "Hello.", "unfinished"),
        ("Sleep well, darling.", {}, "Sleep well.", "pet_name"),
        ("宝贝，早点睡。", {}, "早点睡。", "pet_name"),
        ("I'm here. You should nap.", {"route": "quiet_presence"}, "I'm here.", "advice"),
        ("Hi. How can I assist you today?", {"ask": True}, "Hi.", "service_phrase"),
        ("Hi.\n\nNew.", {"recent": ["hi!"]}, "New.", "repeat"),
        ("Keep it very short. Hi.", {"guidance": ("Keep it very short.",)}, "Hi.", "prompt"),
    ],
)
def test_repairs(draft, given_, sent, repair):
    result = checked(draft, **given_)
    assert result.bubbles == (sent,)
    assert repair in result.repairs


@pytest.mark.parametrize(
    ("draft", "given_", "failure"),
    [
        (" \n\u200b", {}, "empty"),
        ("<think>never closed", {}, "empty"),
        ('{"reply": "hi"}', {}, "junk"),
        ('```json\n{"reply": "hi"}\n```', {}, "junk"),
        ("@@##$$", {}, "junk"),
        ("<reply_here>", {}, "junk"),
        ("Same. I went for a run and slept.", {}, "invented_life"),
        ("I love the sea. I get to smell the salt.", {}, "invented_life"),
        ("我今天也吃了面。", {}, "invented_life"),
        ("[SKIP]", {}, "junk"),
        ("la " * 200, {}, "junk"),
        ("I'm sorry, but I can't assist with that request.", {}, "refusal"),
        ("抱歉，我无法提供这方面的内容。", {}, "refusal"),
        ("Okay, the user is feeling tired.", {}, "reasoning"),
        ("What happened?", {}, "question"),
        ("one two three four", {"max_words": 3}, "too_long"),
        ("That sounds like a long day.", {"language": "zh"}, "language"),
        ("今天辛苦了。", {"language": "en"}, "language"),
        ("Good. Night!", {"recent": ["good night"]}, "repeat"),
        ("Well, you're so pathetic.", {}, "insult"),
        ("这都是你的错。", {}, "insult"),
        ("I love you.", {}, "romance"),
        ("Haha, cheer up.", {"serious": True}, "banter"),
        ("I'm a real human, not an AI.", {}, "claims_human"),
        ("Please don't go, I'll be all alone.", {"farewell": True}, "pressure"),
        (
            "You text like a friend, short and plain.",
            {"prompt": "Be Wick. You text like a friend, short and plain. Be kind."},
            "prompt",
        ),
    ],
)
def test_failures(draft, given_, failure):
    result = checked(draft, **given_)
    assert (result.failure, result.bubbles) == (failure, ())


def test_a_figure_from_a_story_may_have_a_life():
    assert check("I baked bread.", Directive(route="light_companion"), embodied=True).bubbles


def test_their_own_message_is_no_answer_but_a_greeting_is():
    directive, heard = Directive(route="light_companion"), ["the bus is late again", "morning"]
    assert check("The bus is late again.", directive, heard=heard).failure == "echo"
    assert check("Morning.", directive, heard=heard).bubbles


def test_what_the_directive_allows_stays():
    draft = "I love you, darling. 😊\n\nHow was it?"
    result = checked(draft, romance=True, pet_name="Darling", ask=True, max_bubbles=2)
    assert result.bubbles == tuple(draft.split("\n\n"))


@pytest.mark.parametrize("unit", ["a", ". ", "?", "<think>", "(", "```\n", "好", " ", "\n", "😀"])
def test_a_vast_draft_gives_a_small_result(unit):
    result = checked("Hello there. " + unit * 100_000, language="en")
    assert len("".join(result.bubbles)) < 1400


@pytest.mark.parametrize(
    "sentences",
    [
        ["Pi is 3.14, Dr. Lee said. ", "Really?! ", "Yes… maybe.\n\n", "ok"],
        ["好累。", "他说：“走吧！”", "真的吗？😮 ", "嗯"],
        ["1. First. ", "More.\n", "2. Second.\n", CODE + "\n", "Done."],
    ],
)
def test_sentences(sentences):
    assert split("".join(sentences)) == sentences


PIECES = [
    "Hi",
    "好的",
    "tea time",
    " ",
    ". ",
    "。",
    "? ",
    "？",
    "吗",
    "\n",
    "\n\n",
    "😀",
    "…",
    "- ",
    '"',
]
DRAFTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(DRAFTS | st.just(f"\n{CODE}\n"), max_size=3).map("".join))
def test_splitting_loses_nothing(text):
    assert "".join(split(text)) == text
    assert all(split(text))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(DRAFTS, st.integers(1, 30), st.integers(1, 3), st.booleans(), st.booleans())
def test_whatever_passes_fits_the_directive(draft, words, bubbles, ask, emoji):
    result = checked(draft, max_words=words, max_bubbles=bubbles, ask=ask, emoji=emoji)
    text = "\n".join(result.bubbles)
    assert bool(result.bubbles) != bool(result.failure)
    assert len(result.bubbles) <= bubbles
    assert count_words(text) <= words + 1e-6
    assert all(bubble and bubble == bubble.strip() for bubble in result.bubbles)
    assert emoji or "😀" not in text
    assert ask or not any(line.rstrip().endswith(("?", "？")) for line in text.split("\n"))
    assert words > 14 or not any("\n" in bubble for bubble in result.bubbles)


def test_a_quotation_that_the_cut_fell_in_is_closed():
    directive = Directive(route="practical_support", max_words=8)
    draft = 'Say: "I need some sleep. Could you keep the dog in at night?"'
    assert check(draft, directive).bubbles == ('Say: "I need some sleep."',)


@pytest.mark.parametrize(
    ("before", "draft", "sent"),
    [
        (
            "Rough. You're not alone.",
            "That's hard. You're not alone.",
            "That's hard.",
        ),
        ("下班真累，地铁上挤死了。", "包饺子好。地铁上挤死了，吃完再聊。", "包饺子好。"),
    ],
)
def test_a_turn_of_phrase_is_not_said_twice_running(before, draft, sent):
    assert checked(draft, recent=[before]).bubbles == (sent,)
    assert checked(draft, recent=[before, "Yes.", "No."]).bubbles == (draft,)
    assert checked(draft, recent=[before], advise=True).bubbles == (draft,)


@pytest.mark.parametrize(
    ("kept", "cut"),
    [
        ("Sorry to hear that. ", "Life's full of ups and downs."),
        ("I won't say it will be ok. ", "But at least it's over."),
        ("真难受。", "想开点，一切都会好的。"),
    ],
)
def test_comfort_offers_no_silver_lining(kept, cut):
    assert checked(kept + cut, "warm_comfort").bubbles == (kept.strip(),)
    assert checked(kept + cut).bubbles == (kept + cut,)


def test_it_has_not_done_what_they_did():
    assert checked("Nice! I've made dumplings too, but badly.").failure == "invented_life"
    assert checked("Pizza. I'm craving something cheesy.").failure == "invented_life"
    assert checked("I'll bring some snacks.").failure == "invented_life"
    assert checked("Sorry, I've made this too long.").failure is None


def test_it_is_no_help_desk():
    assert checked("Another one, yes. I'm here to help.").bubbles == ("Another one, yes.",)
    assert checked("I'm sorry you feel that way.").failure == "service_phrase"
