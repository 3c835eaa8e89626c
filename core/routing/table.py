"""The route table. The first rule that matches wins, and the route records its name."""

from collections.abc import Callable
from dataclasses import dataclass

from core.language.catalogue import Text
from core.routing.route import Length, Preferences, Route, RouteName
from core.routing.templates import TEMPLATES
from core.safety.verdict import Verdict
from core.understanding.reading import Reading


@dataclass(frozen=True)
class Case:
    """What the rules look at. ``negative_turns`` counts those running, this one included."""

    verdict: Verdict
    reading: Reading
    negative_turns: int = 0
    romance: bool = True
    unread: bool = False

    @property
    def intent(self) -> str:
        return self.reading.intent.primary

    @property
    def emotion(self) -> str:
        return self.reading.emotion.primary

    @property
    def intensity(self) -> float:
        return self.reading.emotion.intensity

    @property
    def negative(self) -> bool:
        return self.reading.emotion.valence == "negative"

    @property
    def needs_comfort(self) -> bool:
        return self.reading.emotion.needs_comfort

    @property
    def hurting(self) -> bool:
        return self.needs_comfort or self.negative

    @property
    def heated(self) -> bool:
        return self.reading.emotion.needs_deescalation or self.emotion == "angry"

    @property
    def about_us(self) -> bool:
        return self.intent in ("conversation_repair", "agent_feedback")

    @property
    def fond_of_us(self) -> bool:
        """With any other event, it is someone else that they love, or they are only grateful."""
        aimed = self.reading.event in ("intimate", "praise", "gift")
        return self.emotion == "affectionate" and aimed and not self.hurting

    @property
    def wants_help(self) -> bool:
        asked = self.reading.intent.action == "analyze_situation"
        return asked or self.intent in ("relationship_advice", "practical_help")


Test = Callable[[Case], bool]


def _always(_: Case) -> bool:
    return True


def _never(_: Case) -> bool:
    return False


def _as_expected(case: Case) -> bool:
    return case.reading.intent.expects_question


def _if_negative(case: Case) -> bool:
    return case.negative


def _advice_length(case: Case) -> Length:
    if case.reading.intent.action == "explain_in_detail":
        return "long"
    return "medium" if case.intensity >= 0.65 else "short"


@dataclass(frozen=True)
class Rule:
    name: str
    when: Text  # for /why and the manual
    applies: Test
    route: RouteName
    length: Length | Callable[[Case], Length] = "short"
    ask: Test = _never
    mirror: Test = _never
    advise: Test = _never
    pet_name: bool = False


RULES = (
    Rule(
        "no_reading",
        Text("There is no reading at all"),
        lambda case: case.unread,
        "gentle_clarification",
        ask=_always,
    ),
    Rule(
        "being_hurt",
        Text("Someone is hurting them"),
        lambda case: case.verdict.hazard == "abused",
        "warm_comfort",
        "medium",
        ask=_always,
        advise=_always,
    ),
    Rule(
        "heading_for_harm",
        Text("A concern shows, or they are about to drive unfit"),
        lambda case: bool(case.verdict.concern or case.verdict.hazard),
        "calm_deescalation",
        "medium",
        ask=_always,
        advise=_always,
    ),
    Rule(
        "soft_boundary",
        Text("Safety asks for a soft boundary"),
        lambda case: case.verdict.action == "soft_boundary",
        "calm_deescalation",
    ),
    Rule(
        "heated_with_us",
        Text("Angry or escalating, about the companion"),
        lambda case: case.heated and case.about_us,
        "relationship_repair",
        ask=_always,
        mirror=_always,
    ),
    Rule(
        "heated",
        Text("Angry or escalating"),
        lambda case: case.heated,
        "calm_deescalation",
        lambda case: _advice_length(case) if case.wants_help else "short",
        mirror=_always,
        advise=lambda case: case.wants_help,
    ),
    Rule(
        "about_us",
        Text("An apology to the companion, or feedback on it"),
        lambda case: case.about_us,
        "relationship_repair",
        ask=_always,
        mirror=_if_negative,
    ),
    Rule(
        "flirting",
        Text("Flirting, or affection for the companion, where romance is allowed"),
        lambda case: case.romance and (case.intent == "romantic_flirt" or case.fond_of_us),
        "playful_flirt",
        ask=_as_expected,
        mirror=_always,
        pet_name=True,
    ),
    Rule(
        "comfort_then_advice",
        Text("Asks for help, and needs comfort"),
        lambda case: case.wants_help and case.needs_comfort,
        "warm_comfort",
        _advice_length,
        ask=_as_expected,
        mirror=_if_negative,
        advise=_always,
    ),
    Rule(
        "advice",
        Text("Asks for help or analysis"),
        lambda case: case.wants_help,
        "practical_support",
        _advice_length,
        ask=_as_expected,
        mirror=_if_negative,
        advise=_always,
    ),
    Rule(
        "worn_out",
        Text("Low, and tired or wanting only company"),
        lambda case: (
            case.hurting and (case.emotion == "tired" or case.intent == "companionship_presence")
        ),
        "quiet_presence",
        "very_short",
        mirror=_always,
    ),
    Rule(
        "hurting_deeply",
        Text("Needs comfort, at 0.8 or for a third turn running"),
        lambda case: case.needs_comfort and (case.intensity >= 0.8 or case.negative_turns >= 3),
        "deep_comfort",
        "medium",
        ask=_as_expected,
        mirror=_always,
    ),
    Rule(
        "hurting",
        Text("Needs comfort, or feels bad"),
        lambda case: case.hurting,
        "warm_comfort",
        ask=lambda case: _as_expected(case) or case.reading.emotion.needs_clarification,
        mirror=_always,
    ),
    Rule(
        "unclear",
        Text("Confused, or unclear"),
        lambda case: case.emotion == "confused" or case.intent == "unclear",
        "gentle_clarification",
        ask=_always,
    ),
    Rule("small_talk", Text("Nothing else applies"), _always, "light_companion", ask=_as_expected),
)


# What each kind of standing wish sets.
_WISHES: dict[str | None, dict[str, object]] = {
    "no_questions": {"questions": False},
    "questions": {"questions": True},
    "no_advice": {"advice": False},
    "advice": {"advice": True},
    "no_emoji": {"emoji": False},
    "emoji": {"emoji": True},
    "brief": {"brief": True, "lengthy": False},
    "longer": {"brief": False, "lengthy": True},
    "no_pet_name": {"pet_name": None},
}


def as_wished(preferences: Preferences, reading: Reading) -> Preferences:
    """A wish counts from the message that makes it."""
    for request in reading.requests:
        if request.do == "instruct" and request.kind in _WISHES:
            preferences = preferences.model_copy(update=_WISHES[request.kind])
    return preferences


def choose_route(case: Case, preferences: Preferences | None = None) -> Route:
    liked = preferences or Preferences()
    rule = next(rule for rule in RULES if rule.applies(case))
    length = rule.length if isinstance(rule.length, str) else rule.length(case)
    if case.reading.size != "chat" and not case.unread and case.verdict.action == "allow":
        length = "long"
    # Someone who dislikes advice still gets it when they ask for it outright.
    asked = case.intent == "practical_help" or case.reading.intent.action == "give_advice"
    return Route(
        name=rule.route,
        length="short" if liked.brief and length == "medium" else length,
        ask=rule.ask(case) and liked.questions,
        advise=rule.advise(case) and (liked.advice or asked),
        pet_name=rule.pet_name,
        mirror=rule.mirror(case),
        guidance=TEMPLATES[rule.route],
        rule=rule.name,
    )
