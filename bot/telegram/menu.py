"""The command menu: one for each language, and longer ones for moderators and admins."""

import asyncio
from collections.abc import Sequence

import structlog
from telegram import (
    Bot,
    BotCommand,
    BotCommandScope,
    BotCommandScopeAllChatAdministrators,
    BotCommandScopeChat,
    BotCommandScopeDefault,
)
from telegram.constants import BotCommandLimit
from telegram.error import BadRequest, Forbidden, RetryAfter, TelegramError

from bot.adapter import MenuEntry
from bot.telegram.errors import wait_asked
from core.backoff import Backoff
from core.language.catalogue import SOURCE, Language, languages

log = structlog.get_logger()


async def publish(bot: Bot, menu: Sequence[MenuEntry], admins: Sequence[str]) -> None:
    await _set(bot, [entry for entry in menu if not entry.admin], BotCommandScopeDefault())
    moderators = [entry for entry in menu if entry.moderator or not entry.admin]
    if any(entry.admin for entry in moderators):
        await _set(bot, moderators, BotCommandScopeAllChatAdministrators())
    for admin in admins:
        await _set(bot, menu, BotCommandScopeChat(admin))


async def _set(bot: Bot, menu: Sequence[MenuEntry], scope: BotCommandScope) -> None:
    backoff = Backoff(first=1, longest=600)
    while True:
        try:
            for language in languages():
                code = None if language == SOURCE else language  # None is for all the others.
                await bot.set_my_commands(_commands(menu, language), scope, language_code=code)
        except (BadRequest, Forbidden) as error:  # An admin may not have opened the chat yet.
            log.info("telegram menu not set", cause=error.message)
            return
        except RetryAfter as error:
            await asyncio.sleep(wait_asked(error))
        except TelegramError:
            await backoff.wait()
        else:
            return


def _commands(menu: Sequence[MenuEntry], language: Language) -> list[BotCommand]:
    return [
        BotCommand(entry.name, entry.description(language)[: BotCommandLimit.MAX_DESCRIPTION])
        for entry in menu
    ]
