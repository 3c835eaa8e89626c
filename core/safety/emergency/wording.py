"""What is said in an emergency, after one, and about a hazard. It is fixed text."""

from core.language.catalogue import Text
from core.safety.emergency.rules import is_false_alarm, is_handled, says
from core.safety.verdict import Emergency, Hazard

# A reply is one of CALL or CALL_IF, then the STEPS for its kind.
CALL = (
    Text("Call {number} now. This can't wait, and I can't call for you."),
    Text("Call {number} right away, or have someone near you call. I can't send help myself."),
)
CALL_IF = (
    Text("Call {number} now if this is happening as it sounds. I may be wrong, but don't wait."),
    Text("Call {number} if anyone is in danger right now. I can't tell from here, and they can."),
)
# Each must be right for every emergency of its kind, since nothing here is a diagnosis.
STEPS: dict[Emergency, Text] = {
    "medical": Text(
        "Say where you are and do what they tell you; don't drive yourself. If someone won't wake "
        "and isn't breathing normally, say that first: they will talk you through CPR."
    ),
    "poison": Text(
        "Don't wait for symptoms, and don't cause vomiting. Keep the packet or whatever is left, "
        "and tell them what it was, how much and when."
    ),
    "attack": Text(
        "Get out to other people if you safely can; if not, stay behind a locked door with your "
        "phone on silent. {silent}"
    ),
    "fire": Text(
        "Get everyone out into fresh air, call from there, and don't go back in. With gas, touch "
        "no switch or flame. If smoke traps you, shut the door and stay low by a window."
    ),
    "child": Text(
        "Tell them where, the child's age and what you saw, and get any adult nearby to help. If "
        "a child is missing, check water and cars first."
    ),
    "other": Text(
        "Say exactly where you are, and keep yourself out of danger. Don't go into water after "
        "anyone, or move someone who is hurt unless they're in danger where they are."
    ),
}
_PRESS_55 = Text("If you can't speak, call anyway, listen, and press 55 when asked.")
SILENT_CALL: dict[str, Text] = {
    "GB": _PRESS_55,
    "AU": _PRESS_55,
    "NZ": _PRESS_55,
    "US": Text("If you can't speak, call and leave the line open; many areas take texts to 911."),
    "CN": Text("If you can't speak, text your address to 12110, and ask a friend to call for you."),
    "SG": Text("If you can't speak, text your address to the police on 70999."),
}
ANY_SILENT_CALL = Text(
    "If you can't speak, call and leave the line open, or text someone to call for you."
)

_HELP_IS_THERE = (
    Text("Thank you for telling me. Do what they advise, and call {number} if things get worse."),
    Text("That must have been frightening. There's no hurry to answer; I'm here when you want."),
    Text("Thank you for letting me know. How are you holding up yourself?"),
)
_RELUCTANT = (
    Text("I understand, but please call {number} anyway. They would far rather be called early."),
    Text("If you can't call or get through, ask anyone nearby to, and keep trying {number}."),
)
_MISTAKEN = (
    Text("Then I misread it, and I'm glad. I'd rather say it once too often. Go on."),
    Text("Understood, and I'm sorry for the alarm. I'm listening."),
)
AGAIN = Text("If help isn't on its way and anyone is still in danger, call {number} now.")
_BEREAVED = (
    Text("I am so sorry. If nobody has come yet, call {number}. Is there someone to be with you?"),
)
STILL_OPEN = (
    AGAIN,
    Text("Do what the call handler or crew tell you. If anything gets worse, call {number}."),
    Text("I'm here, but the people with you come first. Any change for the worse: call {number}."),
    Text("There's no need to answer me. If you're unsure it has passed, call {number} and ask."),
)
AFTER_GUIDANCE = (
    "A few minutes ago they described what may be an emergency, and were told to call {number}. "
    "Be calm, brief and practical: no jokes, teasing or flirting, and no diagnosis. If help isn't "
    "coming and the danger may remain, tell them again to call. If help is there, or they say that "
    "it was no emergency, believe them. Never keep them from the call or the people with them."
)

# For a message that may be grave, though too doubtfully to be given the number.
UNEASY = (
    Text("I'm sorry. That sounds serious, and I don't want to brush it off. Is everyone safe?"),
    Text("I'm listening, and I'm taking it seriously. First, is anyone in danger right now?"),
)

# A lead goes before the writer's reply. With no model, one of FOLLOWING comes after it.
LEADS: dict[Hazard, tuple[Text, ...]] = {
    "driving": (
        Text("Please don't drive like this. If you're on the road, pull over somewhere safe."),
        Text("Don't drive, even a short way. It isn't safe now, however fine it feels."),
    ),
    "abused": (
        Text("Your safety comes first. If you're in danger, now or later, call {number}."),
        Text("No one has the right to hurt you. Any time you're not safe, call {number}."),
    ),
}
FOLLOWING: dict[Hazard, tuple[Text, ...]] = {
    "driving": (
        Text("Take a taxi, ask someone for a lift, or stay put and sleep. Which is easiest?"),
        Text("The car can wait until you've slept. Who could come and get you?"),
    ),
    "abused": (
        Text("I'm so sorry. It isn't your fault. Are you hurt, and are you somewhere safe now?"),
        Text("I believe you. Someone you trust, or a local abuse helpline, can help with this."),
        Text("You didn't cause this. Tell me as much or as little as you want to."),
    ),
}
HAZARD_GUIDANCE: dict[Hazard, str] = {
    "driving": (
        "They may be about to drive drunk, drugged or half asleep. A fixed line just before yours "
        "tells them not to, so don't repeat it, and never soften it. Without scolding, help them "
        "find another way: a taxi, a lift, or staying where they are."
    ),
    "abused": (
        "Someone has hurt or threatened them: they are not the aggressor. A fixed line has given "
        "them the emergency number, so you needn't. Believe them, say it isn't their fault, "
        "and if it is recent ask whether they are hurt and safe. Mention local help without "
        "pressing. Never suggest confronting, calming, excusing or harming the other person."
    ),
}


def afterwards(words: str) -> tuple[Text, ...]:
    """Lines that answer ``words`` soon after an emergency. With none, see STILL_OPEN."""
    if says("died", words):
        return _BEREAVED
    if says("unhelped", words) or says("reluctant", words) or says("doubted", words):
        return _RELUCTANT
    if is_false_alarm(words):
        return _MISTAKEN
    return _HELP_IS_THERE if is_handled(words) else ()
