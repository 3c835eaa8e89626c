"""What each of Discord's errors means."""

from http import HTTPStatus

import aiohttp
import discord

from core.delivery.platform import OutcomeUnknown, SendLater, Undeliverable

FAILURES = (discord.DiscordException, aiohttp.ClientError, OSError)

BAD_TOKEN = (
    "Discord refused DISCORD_BOT_TOKEN. "
    "Make a new one at discord.com/developers/applications (Bot, Reset Token)."
)
MISSING_INTENT = (
    "Discord hasn't granted the Message Content intent. Switch it on at "
    "discord.com/developers/applications (Bot, Privileged Gateway Intents), "
    "or set DISCORD_MESSAGE_CONTENT=false."
)
WITHOUT_INTENT = (
    "In servers the bot hears only commands, mentions and replies. To let it hear its name and "
    "follow-ups, or join in, switch on the Message Content intent at "
    "discord.com/developers/applications (Bot), and set DISCORD_MESSAGE_CONTENT=true."
)

MISSING_PERMISSIONS = 50013
CANNOT_REPLY = 160002
# Its "thinking…" was deleted; unknown webhook or interaction; too many answers; a stale token.
EXPIRED_INTERACTION = frozenset({10008, 10015, 10062, 40094, 50027})
# Slow mode and write limits; opening chats too fast; switched off for now; blocked by Cloudflare.
_PASSING = frozenset({20016, 20028, 20029, 40003, 40004, 40062, 40333})
# Unknown channel, server or user; no access; closed direct messages; no server in common.
_GONE = frozenset({10003, 10004, 10013, 50001, 50007, 50278})


def is_refusal(error: BaseException) -> bool:
    """Whether Discord understood the request and would give the same answer again."""
    return (
        isinstance(error, discord.HTTPException)
        and error.status < HTTPStatus.INTERNAL_SERVER_ERROR
        and error.status not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.TOO_MANY_REQUESTS)
        and error.code not in _PASSING
        # A 403 with no code is the page of a firewall on the way.
        and (error.code != 0 or error.status != HTTPStatus.FORBIDDEN)
    )


def outcome_of(error: BaseException, *, repeatable: bool, text_only: bool) -> Exception:
    """``repeatable`` when the request had a nonce, by which Discord drops a second copy."""
    if isinstance(error, discord.RateLimited):
        return SendLater("Discord's rate limit", after=error.retry_after)
    if not isinstance(error, discord.HTTPException):
        reason = f"no answer ({type(error).__name__})"
        unsent = isinstance(error, aiohttp.ClientConnectorError)
        return SendLater(reason) if repeatable or unsent else OutcomeUnknown(reason)
    reason = f"Discord answered {error.status}, code {error.code}"
    if is_refusal(error):
        muted = error.code == MISSING_PERMISSIONS and text_only
        if error.code == MISSING_PERMISSIONS:
            reason += f": the bot needs {'Send Messages' if muted else 'Attach Files'} there"
        return Undeliverable(reason, gone=muted or error.code in _GONE)
    if error.status == HTTPStatus.UNAUTHORIZED:
        return SendLater(BAD_TOKEN)
    wait = error.response.headers.get("Retry-After", "")
    return SendLater(reason, after=float(wait) if wait.isdecimal() else None)
