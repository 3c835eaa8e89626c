import pytest

from core.render.check import check
from core.render.check_wrapping import without_secret
from core.render.directive import Directive
from core.speak.progress import Progress

SCENE = Directive(route="light_companion", size="piece", scene=True, max_words=1200)


@pytest.mark.parametrize(
    ("draft", "sent"),
    [
        (
            "*She waits.\n\nRain falls.\n\nShe goes.* Bye.",
            "*She waits.*\n\n*Rain falls.*\n\n*She goes.* Bye.",
        ),
        ('*She waits.\n\n"Well?" *She frowns.*', '*She waits.*\n\n"Well?" *She frowns.*'),
        ('*She waits.\n\n"Well?"', '*She waits.*\n\n"Well?"'),
        ('*She waits. *"Well?"', '*She waits.* "Well?"'),
        ("*她笑了。\n\n她走了。*", "*她笑了。*\n\n*她走了。*"),
    ],
)
def test_actions_are_closed_within_their_paragraph(draft, sent):
    assert check(draft, SCENE).bubbles == (sent,)


@pytest.mark.parametrize(
    "draft", ["*A* and **B**.\n\n* * *\n\nLater.", "Pack:\n\n* rope\n* oil", "Oh, f*ck. 2 * 3."]
)
def test_other_asterisks_are_left_alone(draft):
    assert check(draft, SCENE).bubbles == (draft,)


def test_a_story_without_romance_has_none_even_in_dialogue():
    draft = '*She leans in.* "I am in love with you."'
    assert check(draft, SCENE).failure == "romance"
    assert check(draft, SCENE.model_copy(update={"romance": True})).bubbles == (draft,)


@pytest.mark.parametrize(
    "noted",
    [
        *("<secret>walrus", '<Secret type="pick">walrus</Secret>', "< secret >walrus</ secret >"),
        *("[secret]walrus[/secret]", "&lt;secret&gt;walrus&lt;/secret&gt;", "<secret: walrus>"),
        *("＜secret＞walrus＜/secret＞", "`<secret>walrus</secret>`"),
        "```xml\n<secret>walrus</secret>\n```",
        *("[secret: walrus]", "[Secret]walrus"),
    ],
)
def test_a_secret_is_taken_off_however_its_tag_is_written(noted):
    assert without_secret(f"Got one!\n{noted}") == ("Got one!", "walrus")


@pytest.mark.parametrize(
    "text",
    [
        "Like this:\n```xml\n<server><secret>abc</secret></server>\n```\nThen run it.",
        "Use the `<secret>` element, then restart.",
        "Put your key in place of [secret] and run it.",
        "<think>I end with <secret></think>Got one.",
    ],
)
def test_code_and_reasoning_hold_no_secret(text):
    assert without_secret(text) == (text, None)


@pytest.mark.parametrize(
    ("status", "scene"),
    [("HP: 3", False), ("HP < 4, love <3", False), ("<Status>HP: 3</Status>", True)],
)
def test_a_secret_is_taken_out_of_a_status_block(status, scene):
    draft = f"*She nods.*\n```\n{status}\n<secret>walrus < seal</secret>\n```"
    checked = check(draft, SCENE.model_copy(update={"scene": scene}))
    assert checked.bubbles == (f"*She nods.*\n```\n{status}\n```",)
    assert checked.secret == "walrus < seal"


@pytest.mark.parametrize(
    "tagged",
    ["<secret>{}</secret>", "[secret]{}[/secret]", "\n```\nHP: 3\n<secret>{}</secret>\n```"],
)
def test_no_stage_of_a_streamed_draft_shows_its_secret(tagged):
    draft = f"She nods. It is late. {tagged.format('Walrus did it. Walrus ran. ')}\nGo. Now."
    directive, progress = (
        Directive(route="light_companion", size="piece", max_words=900),
        Progress(),
    )
    for end in range(len(draft) + 1):
        progress.note(draft[:end])
        shown = progress.passed(lambda text: check(text, directive))
        assert "Walrus" not in shown
    assert shown.startswith("She nods.")
