"""What is said about a handover, to the person and to admins."""

from core.language.catalogue import Text

REASONS = {
    "angry": Text("I don't seem to be putting this right."),
    "not_understood": Text("I'm having trouble understanding you."),
    "asked": Text("I can ask a human admin to join."),
    "invited": Text("A human admin would like to talk with you."),
}
CONSENT = Text(
    "{reason} Would you like to talk to a human? They would see our last few messages and what "
    "you write from then on. Nothing is passed on unless you say yes."
)
YES, NO = Text("Yes, get a human"), Text("No thanks")
BY_COMMAND = Text("To agree, send /human confirm.")
TALK_TO_A_HUMAN = Text("Talk to a human")
SWITCHED_OFF = Text(
    "There's no human on hand here; I'm an AI. If you need a person urgently, there's {line}."
)
REQUESTED = Text(
    "I've asked the admins. They may not be around, so I'll keep you company meanwhile. /human "
    "off takes it back."
)
NO_ADMIN = Text(
    "I can't reach any admin just now. Your request stays open for a day; /human off takes it back."
)
NOBODY_CAME = Text(
    "No admin has come yet, sorry. Your request is still open. If it can't wait, there's {line}."
)
DECLINED = Text("Okay. Nothing more is passed on.")
ALREADY = Text("A human admin is here, and reads what you write. /human off ends that.")
JOINED = Text(
    "A human admin has joined. Their messages are marked 👤, and what you write goes to them. "
    "/human off ends it."
)
FROM_A_HUMAN = Text("👤 Human admin: {text}")
BACK = Text(
    "The human admin has left. You're talking to the AI again, and nothing more is passed on."
)
ALERTED = Text(
    "I've let this bot's admins know that you may need support, without any of your words. They "
    "may not see it soon, so please don't wait for them. /human asks for one."
)

CRISIS = Text(
    "⚠️ {who} may be in crisis, and was pointed to a crisis line. Their words are not shared. "
    "/takeover {number} offers to talk."
)
CRISIS_IN_A_GROUP = Text(
    "⚠️ {who} may be in crisis in the group {group}, and was pointed to a crisis line."
)
WANTED = Text("{who} would like to talk to a human. /takeover {number} answers.")
TAKE = Text("Take over #{number}")
TAKEN = Text(
    "You're talking with {who}. What you write here goes to them, marked as a human's, until "
    "/takeover end."
)
UNDER_AGE = Text("They have said that they are under 18.")
THEM, COMPANION = Text("Them: {text}"), Text("AI: {text}")
ANSWERED_BY_AI = Text("(The AI answered this: {text})")
INVITED = Text("I've asked {who} whether they'd like to talk. You'll be connected if they agree.")
ENDED = Text("The handover with {who} is over. What you write here goes to the companion again.")
REFUSED = Text("{who} would rather not talk to a human now.")
NOT_IN_ONE = Text("You aren't in a handover, so nothing was sent.")
ONLY_TEXT = Text("Only text can be passed on.")
BUSY = Text("Finish with /takeover end first.")
SOMEONE_ELSES = Text("{who} is already in a handover.")
UNKNOWN = Text("I can't tell which private chat that is. /takeover lists who is waiting.")
NOBODY_WAITING = Text("Nobody is waiting for a human.")
WAITING = Text("{who}: asked for a human")
IN_CRISIS = Text("{who}: crisis alert")
WITH_AN_ADMIN = Text("{who}: with an admin")
HOW_TO_TAKE = Text("/takeover NUMBER answers one.")
NOT_ENABLED = Text("Handovers are switched off. Set HUMAN_TAKEOVER=true and restart.")
