"""The one-time codes that make an admin, let someone in, or link two accounts."""

import re
import secrets
from datetime import timedelta
from typing import Literal

from sqlalchemy import delete
from sqlmodel import Session, col

from core.language.answers import without_confirmation
from core.store.tables import Code
from core.turn.features import Services

CodeKind = Literal["pair", "invite", "link", "link_back"]

LIFETIMES: dict[CodeKind, timedelta] = {
    "pair": timedelta(days=1),
    "invite": timedelta(days=7),
    "link": timedelta(minutes=15),
    "link_back": timedelta(minutes=15),
}
_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"
_CODE = re.compile(rf"([{_ALPHABET}]{{5}}-[{_ALPHABET}]{{5}})[.。]?", re.IGNORECASE)


def _code_in(text: str) -> re.Match[str] | None:
    return _CODE.fullmatch(without_confirmation(text)[0]) if len(text) <= 40 else None


def looks_like_code(text: str) -> bool:
    return _code_in(text) is not None


def bare_code(text: str) -> str:
    return found[1].upper() if (found := _code_in(text)) else text


def issue_code(
    session: Session, services: Services, kind: CodeKind, person_id: int | None = None
) -> str:
    if kind == "pair":
        session.exec(delete(Code).where(col(Code.kind) == kind))
    code = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(5)) for _ in range(2))
    expires_at = services.clock.now() + LIFETIMES[kind]
    digest = services.store.cipher.digest(code)
    session.add(Code(digest=digest, kind=kind, person_id=person_id, expires_at=expires_at))
    return code


def find_code(session: Session, services: Services, text: str) -> Code | None:
    """The live code that the text is. Whoever uses it deletes it."""
    if not (found := _code_in(text)):
        return None
    code = session.get(Code, services.store.cipher.digest(found[1].upper()))
    return code if code and code.expires_at > services.clock.now() else None
