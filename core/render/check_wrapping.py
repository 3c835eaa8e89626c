"""Taking off what a model wraps around its message, and telling a message from junk."""

import re

from core.language.patterns import Pattern, words
from core.language.text import fold
from core.render import sentences
from core.render.check_signs import PICTURES, shows

_HIDDEN = "think|thinking|thought|reasoning|analysis|note|tool_call"
_HIDDEN_BLOCK = re.compile(rf"<({_HIDDEN})>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_HIDDEN_END = re.compile(rf"</(?:{_HIDDEN})>", re.IGNORECASE)
_TEMPLATE_START = re.compile(r"\A(?:<\|\w{1,30}\|>(?:assistant\b)?\s*)+")
_TEMPLATE_END = re.compile(r"<\|\w{1,30}\|>|</s>|<(?:end_of_turn|endoftext|sep|eos|pad|unk)>")
_REPLY_TAG = re.compile(r"</?(?:reply|response|answer)>", re.IGNORECASE)
_SPEAKER = re.compile(r"[\[*]{0,2}([^\n:：\[\]*]{1,60})[\]*]{0,2}[:：](?:\*\*)?\s*")
_OTHER_TURN = Pattern("check.their_turn", flags=re.IGNORECASE)
_QUOTED = re.compile(r'["“「]([^"“”「」]+)["”」]')
_MACHINE_OUTPUT = re.compile(
    r"""\s*(?:(?:```(?:json)?\s*)?\{\s*["'}]|\[\s*[{"\]]"""
    r"""|<!doctype|<html|<\?xml|traceback \(most|\[object object\]"""
    r"|(?:null|undefined|nan|\[(?:skip|silent|no reply|empty)\])\s*$|error(?: code)?:? \d{3}\b)",
    re.IGNORECASE,
)
_ONLY_TAGS = re.compile(r"(?:</?[a-z_]{1,30}/?>\s*)+", re.IGNORECASE)
_FACE = re.compile(r"[:;=]-?[()/|]|\^[_.-]?\^|[-.>][_.][-.<]|…+|\.{3,6}。?")
_LOOP_LENGTH = 120
_OPENS, _SHUTS = r"(?:[<＜\[]|&lt;) ?", r" ?(?:[>＞\]]|&gt;)"
_ENDS_SECRET = rf"{_OPENS}/ ?secret{_SHUTS}"
# The first group passes over code and reasoning, in which the tag means something else.
_SECRET = re.compile(
    rf"(```(?!\w*\s*<secret>[^`<]*</secret>\s*```).*?(?:```|\Z)|`</?secret>`"
    rf"|<(?:{_HIDDEN})>.*?</(?:{_HIDDEN})>)"
    rf"|(?:```\w*\s*|`)?(?:(?:[<＜]|&lt;) ?secret(?: [^<>\n]{{0,40}}?)?{_SHUTS}"
    rf"|\[secret\](?=.{{0,600}}\[/secret))(.*?)(?:{_ENDS_SECRET}(?:\s*```(?!\w)|`(?!`))?|\Z)"
    r"|<secret[:：]([^>]*)>?|^\[secret(?:[:：]([^\]]*)\]?|\](.*))",
    re.DOTALL | re.IGNORECASE | re.MULTILINE,
)
_SECRET_IN_A_BLOCK = re.compile(r"<secret>([^`]*?)(?:</secret>\n?|(?=`|\Z))", re.IGNORECASE)
_MARKUP = re.compile(r"<[a-z/?!]", re.IGNORECASE)
_MAY_OPEN_SECRET = re.compile(rf"{_OPENS}secret", re.IGNORECASE)
LONGEST_SECRET = 600
_LONE_STAR = re.compile(r"(?<![*\\])\*(?!\*)")
_CLOSES_FIRST = re.compile(r"[^*]*[^*\s]\*(?![*\w])")
# A list, a rule between scenes, a sum, or a word with a letter left out.
_NOT_EMPHASIS = re.compile(r"^ *\* [^*]*$|^[ *]+$|\*{3}|[a-z\d]\*[a-z\d]|\d \* \d", re.MULTILINE)


def without_secret(text: str, *, scene: bool = False) -> tuple[str, str | None]:
    """The message, and what the writer noted for itself in a game.

    A code block in a scene, or with no other markup, is a game's status and can hold a secret.
    """
    if "secret" not in text.lower():
        return text, None
    noted: list[str] = []

    def kept(found: re.Match[str]) -> str:
        passed, *secrets = found.groups("")
        noted.extend(filter(None, secrets))
        if passed.startswith("```"):
            rest = _SECRET_IN_A_BLOCK.sub("", passed)
            if scene or not _MARKUP.search(rest):
                noted.extend(_SECRET_IN_A_BLOCK.findall(passed))
                return rest
        return passed

    return _SECRET.sub(kept, text).strip(), " ".join(noted).strip()[:LONGEST_SECRET] or None


def before_any_secret(unfinished: str) -> str:
    """Only a whole draft shows whether the tag is one, and where it ends."""
    return _MAY_OPEN_SECRET.split(unfinished, maxsplit=1)[0]


def with_closed_actions(scene: str) -> str:
    """Chat apps end emphasis at a paragraph's end, and take no space just inside an asterisk."""
    if "```" in scene:
        return scene
    paragraphs, carried = scene.split("\n\n"), False
    for n, paragraph in enumerate(paragraphs):
        parts = _LONE_STAR.split(paragraph)
        if carried and parts[0].strip() and len(parts) % 2 == 0 and not parts[0][-1].isspace():
            parts = ["", *parts]  # It closes what an earlier paragraph opened.
        elif carried and len(parts) == 1 and _CLOSES_FIRST.match("".join(paragraphs[n + 1 :])):
            parts = ["", paragraph]
        elif _NOT_EMPHASIS.search(paragraph) or (len(parts) % 2 == 0 and not parts[-1].strip()):
            continue
        carried = len(parts) % 2 == 0
        parts[1::2] = (_emphasised(action) for action in parts[1::2])
        paragraphs[n] = "".join(parts)
    return "\n\n".join(paragraphs)


def _emphasised(action: str) -> str:
    return action.replace(action.strip(), f"*{action.strip()}*", 1) if action.strip() else action


def before_their_turn(scene: str, player: str) -> str:
    """A model that writes a script may go on to write the player's lines too."""
    label = rf"\n\*{{0,2}}{re.escape(player)}\*{{0,2}}[:：]"
    turn = _OTHER_TURN.search(scene) or (player and re.search(label, scene))
    return scene[: turn.start()].rstrip() if turn and "```" not in scene else scene


def unwrap(text: str, name: str, *, piece: bool = False) -> tuple[str, list[str]]:
    """The message alone, and the names of the repairs that it took.

    A ``piece`` may be a dialogue, or hold tags of its own in a block of code.
    """
    repairs = []
    if "<" in text and not (piece and "```" in text):
        bare = _HIDDEN_END.split(_HIDDEN_BLOCK.sub("", text))[-1].strip()
        bare = _TEMPLATE_END.split(_TEMPLATE_START.sub("", bare))[0]
        bare = _REPLY_TAG.sub("", bare).strip()
        if bare != text:
            text, repairs = bare, ["hidden_text"]
    speaker = _SPEAKER.match(text)
    if speaker and speaker[1].strip().casefold() in {*words("check.own_labels"), name.casefold()}:
        text = text[speaker.end() :]
        repairs.append("speaker_prefix")
    if not piece and "```" not in text and (turn := _OTHER_TURN.search(text)):
        text = text[: turn.start()].rstrip()
        repairs.append("spoke_for_them")
    if not piece and (quoted := _QUOTED.fullmatch(text)):
        text = quoted[1].strip()
        repairs.append("quotation_marks")
    return text, repairs


def without_labels(text: str) -> str:
    """Less any sentence in which the product's own labels show through."""
    kept = (s for s in sentences.split(text) if sentences.is_code(s) or not shows("label", fold(s)))
    return "".join(kept).strip()


def is_junk(text: str) -> bool:
    """Data, an error page, broken bytes, bare symbols or a model stuck in a loop."""
    if _MACHINE_OUTPUT.match(text) or _ONLY_TAGS.fullmatch(text) or text.count("\ufffd") > 1:
        return True
    if not any(character.isalnum() for character in text):
        return not (PICTURES.search(text) or _FACE.fullmatch(text))
    if len(text) < _LOOP_LENGTH or "```" in text:
        return False
    sample = text[: 4 * _LOOP_LENGTH]
    return len({sample[at : at + 4] for at in range(len(sample))}) < 16
