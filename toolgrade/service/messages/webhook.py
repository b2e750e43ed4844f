"""Posts a message, signed as the Standard Webhooks specification says."""

import base64
import hashlib
import hmac
import os
import secrets

from crawler.errors import ScanError
from toolgrade.service.context import Context
from toolgrade.service.messages.errors import Undelivered
from toolgrade.service.outbound import exchange
from toolgrade.store.outbox import Message

_PREFIX = "whsec_"


def new_signing_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signing_key(secret: str) -> bytes:
    """Raises ValueError for a secret of another form."""
    if not secret.startswith(_PREFIX) or secret == _PREFIX:
        raise ValueError
    return base64.b64decode(secret.removeprefix(_PREFIX), validate=True)


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    signed = f"{message_id}.{timestamp}.".encode() + body
    return "v1," + base64.b64encode(hmac.digest(signing_key(secret), signed, hashlib.sha256)).decode()


async def post_webhook(context: Context, message: Message) -> None:
    body = message.payload.encode()
    timestamp = int(context.now().timestamp())
    headers = {
        "Content-Type": "application/json",
        "Webhook-Id": message.id,  # The same on every try, so that a receiver can drop a repeat.
        "Webhook-Timestamp": str(timestamp),
    }
    variable = context.settings.service.notify_secret_env
    if secret := message.signing_secret if message.claim else variable and os.environ.get(variable):
        headers["Webhook-Signature"] = signature(secret, message.id, timestamp, body)
    try:
        reply = await exchange(context, "POST", message.address, headers, body, read=False)
    except ScanError as error:
        raise Undelivered(error.detail) from None
    if not 200 <= reply.status < 300:
        redirect = " Redirects are not followed." if 300 <= reply.status < 400 else ""
        raise Undelivered(f"The webhook answered {reply.status}.{redirect}", lasting=reply.status == 410)
