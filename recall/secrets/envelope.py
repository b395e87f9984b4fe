"""The store's file format: a JSON header around one AES-256-GCM message under a scrypt key."""

import json
import os
import unicodedata
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from recall.errors import Refused

FORMAT, VERSION = "recall-secrets", 1
SCRYPT_N, SCRYPT_R, SCRYPT_P = 2**17, 8, 1

_ASSOCIATED_DATA = f"{FORMAT} {VERSION}".encode()
_COSTS = [2**power for power in range(17, 21)]


@dataclass(frozen=True)
class Key:
    salt: bytes
    cost: int
    secret: bytes = field(repr=False)


@dataclass(frozen=True)
class Sealed:
    salt: bytes
    cost: int
    nonce: bytes
    message: bytes


def new_key(passphrase: str) -> Key:
    return derive(passphrase, os.urandom(16), SCRYPT_N)


def derive(passphrase: str, salt: bytes, cost: int) -> Key:
    # Keyboards differ in how they compose an accent.
    data = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return Key(salt, cost, Scrypt(salt, 32, cost, SCRYPT_R, SCRYPT_P).derive(data))


def seal(key: Key, plain: bytes) -> bytes:
    nonce = os.urandom(12)
    message = AESGCM(key.secret).encrypt(nonce, plain, _ASSOCIATED_DATA)
    sealed = Sealed(key.salt, key.cost, nonce, message)
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "cipher": "AES-256-GCM",
        "scrypt": {"n": key.cost, "r": SCRYPT_R, "p": SCRYPT_P, "salt": _text(key.salt)},
        "nonce": _text(nonce),
        "data": _text(message),
        "sha256": _checksum(sealed),
    }
    return json.dumps(fields, indent=2).encode() + b"\n"


def parse(data: bytes, path: str) -> Sealed:
    """Read the header. The checksum is what tells a damaged file from a wrong passphrase."""
    try:
        fields = json.loads(data)
        if fields["format"] == FORMAT and fields["version"] > VERSION:
            raise Refused(f"a newer recall wrote {path}; upgrade recall")
        kdf = fields["scrypt"]
        salt, nonce, message = (
            b64decode(text, validate=True)
            for text in (kdf["salt"], fields["nonce"], fields["data"])
        )
        sealed = Sealed(salt, kdf["n"], nonce, message)
        known = (fields["format"], fields["version"], fields["cipher"], kdf["r"], kdf["p"])
        sound = known == (FORMAT, VERSION, "AES-256-GCM", SCRYPT_R, SCRYPT_P) and len(nonce) == 12
        if sound and sealed.cost in _COSTS and fields["sha256"] == _checksum(sealed):
            return sealed
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise Refused(
        f"the secret store {path} is damaged, and was left alone; restore it from a backup"
    )


def unseal(key: Key, sealed: Sealed) -> bytes | None:
    """The plain text, or None if the key is wrong."""
    try:
        return AESGCM(key.secret).decrypt(sealed.nonce, sealed.message, _ASSOCIATED_DATA)
    except InvalidTag:
        return None


def _checksum(sealed: Sealed) -> str:
    return sha256(b"%d " % sealed.cost + sealed.salt + sealed.nonce + sealed.message).hexdigest()


def _text(data: bytes) -> str:
    return b64encode(data).decode()
