"""The secret part of a link or a sign-in. Only its digest is ever stored."""

import hashlib
import secrets


def new_token() -> str:
    return secrets.token_urlsafe(24)


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
