"""Encrypted columns. They take and give plain values; only AES-GCM ciphertext reaches the disk."""

import base64
import hashlib
import hmac
import json
import os
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel
from sqlalchemy import Column, Dialect, LargeBinary, TypeDecorator
from sqlmodel import Field

from core.files import whole_file
from core.values import LingerError

_FORMAT, _NONCE_BYTES = b"\x01", 12


class WrongKey(LingerError):
    pass


class Cipher:
    def __init__(self, secret: str) -> None:
        # The secret may be a passphrase, so it is stretched rather than used as it is.
        keys = hashlib.scrypt(secret.encode(), salt=b"linger-store-v1", n=2**14, r=8, p=1, dklen=64)
        self._aes, self._digest_key = AESGCM(keys[:32]), keys[32:]

    def seal(self, plain: bytes) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return _FORMAT + nonce + self._aes.encrypt(nonce, plain, None)

    def open(self, encrypted: bytes) -> bytes:
        try:
            return self._aes.decrypt(
                encrypted[1 : 1 + _NONCE_BYTES], encrypted[1 + _NONCE_BYTES :], None
            )
        except InvalidTag:
            raise WrongKey(
                "The stored data was encrypted with another key. "
                "Set ENCRYPTION_KEY, or restore the key file, to the key that it was written with."
            ) from None

    def digest(self, text: str) -> str:
        """A keyed fingerprint. It changes with the key, so it suits only short-lived things."""
        return hmac.new(self._digest_key, text.encode(), "sha256").hexdigest()[:32]


def new_secret() -> str:
    return base64.urlsafe_b64encode(os.urandom(32)).decode()


def write_secret(path: Path, secret: str) -> None:
    """Put a key file in place whole or not at all, readable by its owner alone."""
    with whole_file(path) as draft:
        draft.write_text(secret + "\n", encoding="utf-8")


# Each engine has a dialect of its own, so two stores in one process can have different keys.
CIPHERS: WeakKeyDictionary[Dialect, Cipher] = WeakKeyDictionary()


class Encrypted(TypeDecorator[Any]):
    """Holds ``str``, ``bytes``, JSON (``dict`` or ``list``) or a pydantic model."""

    impl = LargeBinary
    cache_ok = True

    def __init__(self, holds: type = str) -> None:
        super().__init__()
        self.holds = holds

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes | None:
        if value is None:
            return None
        if isinstance(value, BaseModel):
            value = value.model_dump_json()
        elif not isinstance(value, str | bytes):
            value = json.dumps(value)
        plain = value.encode(errors="replace") if isinstance(value, str) else value
        return CIPHERS[dialect].seal(plain)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Any:
        if value is None:
            return None
        plain = CIPHERS[dialect].open(value)
        if self.holds is str:
            return plain.decode()
        if self.holds is bytes:
            return plain
        if issubclass(self.holds, BaseModel):
            return self.holds.model_validate_json(plain)
        return json.loads(plain)


def encrypted(holds: type = str, *, default: Any = ...) -> Any:
    """Declare an encrypted field. With ``default=None`` it is nullable. Assign to change it."""
    return Field(default=default, sa_column=Column(Encrypted(holds), nullable=default is None))
