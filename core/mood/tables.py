"""The figures that the mood moves by.

Events point toward published ratings: ALMA's emotion points (Gebhard 2005), Russell and Mehrabian
(1977), and the word norms of Warriner and others (2013), as transcribed in open-source projects.
The match of events to emotions, and all rates, are this project's own choices.
"""

from core.mood.state import State
from core.understanding.reading import Event

# An event that isn't listed keeps the state.
TRANSITIONS: dict[State, dict[Event, State]] = {
    "calm": {
        "praise": "happy",
        "argument": "angry",
        "intimate": "shy",
        "rival": "jealous",
        "gift": "happy",
        "neglect": "sad",
    },
    "happy": {"argument": "angry", "intimate": "shy", "rival": "jealous", "neglect": "sad"},
    "angry": {"apology": "calm", "rival": "jealous", "gift": "happy"},
    "sad": {"praise": "happy", "apology": "calm", "intimate": "shy"},
    "shy": {"praise": "happy", "argument": "angry"},
    "jealous": {"argument": "angry", "apology": "calm", "gift": "happy"},
}

HALF_LIFE_HOURS: dict[State, float] = {
    "angry": 18,
    "sad": 24,
    "jealous": 8,
    "happy": 6,
    "shy": 0.5,
}

# Where each event lies as valence, energy and control. Its direction is from the centre to there.
APPRAISALS: dict[Event, tuple[float, float, float]] = {
    "praise": (0.70, 0.65, 0.65),  # pride, in ALMA
    "argument": (0.25, 0.80, 0.63),  # anger, in ALMA
    "apology": (0.66, 0.38, 0.51),  # the word's rating: the sources for relief disagree on control
    "intimate": (0.65, 0.55, 0.60),  # love, in ALMA
    "rival": (0.17, 0.61, 0.46),  # the rating of "jealous": ALMA's resentment is too listless
    "gift": (0.70, 0.60, 0.35),  # gratitude
    "neglect": (0.35, 0.30, 0.30),  # disappointment, in ALMA
    "solved": (0.91, 0.76, 0.73),  # happy, in Russell and Mehrabian
    "proved_wrong": (0.43, 0.53, 0.33),  # shy, in Russell and Mehrabian
    "frustrated": (0.35, 0.55, 0.30),  # disappointment of the restless kind
    "good_news": (0.91, 0.76, 0.73),  # happy, in Russell and Mehrabian
    "rapport": (0.90, 0.50, 0.67),  # untroubled, in Russell and Mehrabian
}
# Events that move the axes by less than a whole step.
STRENGTH: dict[Event, float] = {"rapport": 0.6}

# What each adds to intimacy, beyond what any talk does.
CLOSENESS: dict[Event, float] = {
    "good_news": 0.006,
    "rapport": 0.003,
    "praise": 0.004,
    "argument": -0.01,
    "apology": 0.005,
    "intimate": 0.01,
    "gift": 0.006,
    "solved": 0.008,
}
