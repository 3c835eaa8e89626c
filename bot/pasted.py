"""What people paste or type for a setting, made into what they meant."""

import ipaddress
import re
from decimal import Decimal
from urllib.parse import urlsplit

from core.language.catalogue import languages
from core.language.patterns import table

_WRAPPING = " \t\r\n\ufeff\u200b\"'`“”‘’<>"


def unwrapped(text: str) -> str:
    return text.strip(_WRAPPING)


def secret(text: str) -> str:
    """Without what was copied along with it: a setting's name, or a header's or URL's prefix."""
    text = re.sub(r"^(?:export )?[A-Z_]+_(?:TOKEN|KEY) ?=", "", unwrapped(text))
    return unwrapped(re.sub(r"(?i)^(?:(?:bearer|bot) +|bot(?=\d+:))", "", unwrapped(text)))


def address(text: str) -> str:
    """Without a scheme, only this machine and its own network are taken to be plain HTTP."""
    text = text.rstrip("/").removesuffix("/chat/completions")
    if not text or "://" in text:
        return text
    return f"{'http' if _is_near(_host(f'//{text}')) else 'https'}://{text}"


def same_server(one: str, other: str) -> bool:
    return one.lower().split("/")[:3] == other.lower().split("/")[:3]


def count(text: str) -> str:
    """As digits, if it is a number such as 50,000 or 1.5M."""
    plain = re.sub(r"[,_ ]", "", text).lower()
    if found := re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,6})?)(\D+)", plain):
        for language in languages():
            if multiple := table("setup", language).get("multiples", {}).get(found[2]):
                return str(int(Decimal(found[1]) * multiple))
    return plain


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_near(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_private
    except ValueError:
        return "." not in host or host.endswith((".local", ".internal"))
