"""/start, /help and /privacy."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from sqlmodel import Session

from core.config import Config, named_models, quick_model
from core.delivery import local
from core.features.access import codes, permissions
from core.language.catalogue import Language, Text
from core.store.tables import Account
from core.turn import notices
from core.turn.features import Command, CommandContext
from core.turn.opening import open_with
from core.turn.outcome import Reply
from core.turn.writes import change

BAD_CODE = Text("That code isn't valid: it may have been used, or have run out.")
PAIRED = Text("You're this companion's admin now.")
INTRO = Text("Just write, and I'll answer. There are also commands:")
FOR_ADMINS = Text("For admins:")
FOR_MODERATORS = Text("For moderators:")
# In a command's usage these stand for the person's own words. All else is typed as it is shown.
_ARGUMENTS = {
    each.source: each
    for each in (
        Text("ACCOUNT"),
        Text("CODE"),
        Text("KIND"),
        Text("NAME"),
        Text("NUMBER"),
        Text("TEXT"),
        Text("WHAT"),
        Text("WHEN"),
        Text("WHO"),
        Text("ZONE"),
    )
}
PRIVACY = Text(
    "What I keep: our messages, what I remember from them, how I read each one, my mood and your "
    "settings. All text is encrypted, on the server of whoever runs me, and they hold the key. "
    "Voice notes and pictures are turned into text and not kept; of your voice I keep only its "
    "usual pace, pauses, loudness and pitch. What you tell me in private "
    "is never used in a group or with anyone else.\n\n{models}\n\n{admins}\n\n"
    "/memory shows what I remember, /export gives you a copy of everything, and "
    "/forget everything erases it. A backup made earlier keeps its copy until it is deleted."
)
SENT_TO = Text("To be answered, what you send goes to: {hosts}.")
NOT_SENT = Text("Your messages go to no outside model.")
LOOKED_UP_IN = Text(
    "When you ask for something that needs looking up, what that takes, such as a link, a place or "
    "words to search for, goes to these tools and the sites that they use: {servers}."
)
ADMINS_SEE = Text(
    "Admins can see your name, when you write and what that costs, how I read each message and "
    "your mood, and when you seemed to be in a crisis or in danger. They can change my mood and "
    "the ledger of our relationship."
)
TEXT_HIDDEN = Text("Their commands and their dashboard don't show your words.")
TEXT_SHOWN = Text("They can read your messages too, and what I recall from them.")
MODERATORS_SEE = Text(
    "In a group, they and its moderators can see and remove the reminders and memories kept there. "
    "Moderators see nothing else."
)
ALERTED = Text("If you seem to be in danger they are told so, without your words.")


def start(session: Session, call: CommandContext) -> Reply:
    context, language = call.context, call.context.language
    lines = []
    if codes.looks_like_code(call.args):
        code = codes.find_code(session, call.services, call.args)
        if code and context.chat.group:  # The whole group has seen it.
            session.delete(code)
        if code is None or context.chat.group:
            return call.say(BAD_CODE)
        if code.kind in ("link", "link_back"):
            return call.services.commands["link"].run(session, call)
        unclaimed = permissions.unclaimed(session, call.services) if code.kind == "pair" else None
        if unclaimed is not None and context.chat.platform not in unclaimed:
            return call.say(BAD_CODE)
        account = session.get_one(Account, (context.chat.platform, call.message.user))
        account.invited, account.admin = True, account.admin or code.kind == "pair"
        if len(unclaimed or ()) <= 1:
            session.delete(code)
        lines += [PAIRED(language)] if code.kind == "pair" else []

    hello = open_with(session, call)
    change(session, context.chat, disclosed_at=context.now)
    introduction = notices.INTRODUCTION(language, name=context.persona.name(language))
    if context.persona.embodied:  # Its scene comes last, to be answered.
        return replace(hello, text="\n\n".join(filter(None, [*lines, introduction, hello.text])))
    return Reply("\n\n".join([*lines, hello.spoken, introduction]))


def show_help(_: Session, call: CommandContext) -> Reply:
    context, language = call.context, call.context.language

    def listed(admin: bool) -> str:
        return "\n".join(
            _line(command, language)
            for command in call.services.commands.values()
            if command.admin == admin and not (command.private and context.chat.group)
        )

    parts = [INTRO(language), listed(admin=False)]
    if context.admin and not context.chat.group:
        parts.append(f"{FOR_ADMINS(language)}\n{listed(admin=True)}")
    elif call.moderator and context.chat.group:
        theirs = (each for each in call.services.commands.values() if each.admin and each.moderator)
        parts.append("\n".join([FOR_MODERATORS(language), *(_line(c, language) for c in theirs)]))
    return Reply("\n\n".join(parts))


def _line(command: Command, language: Language) -> str:
    def named(word: re.Match[str]) -> str:
        return _ARGUMENTS[word[0]](language) if word[0] in _ARGUMENTS else word[0]

    usage = f"/{command.name} {re.sub('[A-Z]+', named, command.usage)}".strip()
    return f"{usage} — {command.description(language)}"


def privacy(_: Session, call: CommandContext) -> Reply:
    config, language = call.services.config, call.context.language
    hosts = ", ".join(_outside_hosts(config))
    admins = [ADMINS_SEE, TEXT_SHOWN if config.dashboard_text else TEXT_HIDDEN]
    if config.human_takeover and call.context.chat.platform != local.NAME:
        admins.append(ALERTED)
    admins.append(MODERATORS_SEE)
    sent = [SENT_TO(language, hosts=hosts) if hosts else NOT_SENT(language)]
    if hosts and (servers := call.services.tools.servers):
        sent.append(LOOKED_UP_IN(language, servers=", ".join(each.shown for each in servers)))
    return call.say(
        PRIVACY,
        models=" ".join(sent),
        admins=" ".join(text(language) for text in admins),
    )


def _outside_hosts(config: Config) -> list[str]:
    models = filter(None, (*named_models(config), quick_model(config)))
    urls = [*(named.url for named in models), config.audio_base_url]
    return list(dict.fromkeys(urlsplit(url).hostname or "" for url in urls if url))


COMMANDS = (
    Command("start", Text("Say hello"), start),
    Command("help", Text("List the commands"), show_help, moderated=True),
    Command("privacy", Text("What is kept, and who sees it"), privacy),
)
