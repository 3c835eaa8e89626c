"""For admins: /adult."""

from sqlmodel import Session, col, select

from core.language.catalogue import Text
from core.store.tables import Account, Person
from core.turn.features import Command, CommandContext
from core.turn.outcome import Reply

NO_MINORS = Text("Nobody is marked as under 18.")
MINORS = Text(
    "Marked as under 18, from their own words:\n{lines}\nIf I misread one of them: /adult {example}"
)
SURE_ADULT = Text(
    "Do you know that {account} is 18 or over? Romance and check-ins become possible again."
)
NOW_ADULT = Text("{account} is no longer marked as under 18.")
MOST_LISTED = 30


def adult(session: Session, call: CommandContext) -> Reply:
    """Only an admin can correct it, or anyone under 18 could take their words back."""
    minors = [each for each, minor in session.exec(select(Person.id, Person.minor)) if minor]
    marked = select(Account, Person).join(Person).order_by(col(Person.id).desc())
    people = {
        f"{each.platform}:{each.user}": person
        for each, person in session.exec(marked.where(col(Person.id).in_(minors)))
    }
    if (person := people.get(call.args)) is None:
        lines = [f"{name} {' '.join(each.name.split())}".strip() for name, each in people.items()]
        if not lines:
            return call.say(NO_MINORS)
        return call.say(MINORS, lines="\n".join(lines[:MOST_LISTED]), example=next(iter(people)))
    if not call.confirmed:
        return call.ask_first(SURE_ADULT(call.context.language, account=call.args))
    person.minor = False
    return call.say(NOW_ADULT, account=call.args)


COMMANDS = (
    Command(
        "adult",
        Text("Correct someone wrongly taken to be under 18"),
        adult,
        usage="[ACCOUNT]",
        admin=True,
        private=True,
        erases=True,
    ),
)
