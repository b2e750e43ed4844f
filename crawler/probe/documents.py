"""Fetches the small public files that a probe reads beside the MCP endpoint."""

import asyncio
import re
from dataclasses import dataclass

from crawler.errors import Reason, ScanError
from crawler.http import Wire
from crawler.http.faults import describe_status
from crawler.probe.record import DomainToken
from crawler.probe.target import origin_of

_SHARE_OF_CHECK = 1 / 6  # One silent address must leave time for the next.
_LONG_WORD = 12


@dataclass(frozen=True)
class Fetched:
    """Either `body`, from a 200, or the `problem`."""

    body: bytes | None = None
    problem: str = ""
    unseen: bool = False  # Silence, or "come back later": the file may be there all the same.
    unreachable: bool = False


@dataclass(frozen=True)
class Fetcher:
    wire: Wire
    deadline: float  # On the event loop's clock.

    async def get(self, url: str, accept: bytes = b"application/json") -> Fetched:
        patience = asyncio.get_running_loop().time() + self.wire.limits.check_seconds * _SHARE_OF_CHECK
        try:
            async with (
                asyncio.timeout_at(min(patience, self.deadline)),
                self.wire.open("GET", url, {"accept": accept}) as response,
            ):
                if response.status == 200:
                    return Fetched(await response.read())
                later = response.status in (408, 429) or response.status > 501
                return Fetched(problem=describe_status(response.status), unseen=later)
        except TimeoutError:
            return Fetched(problem="no answer in time", unseen=True)
        except ScanError as error:
            unreachable = error.reason in (Reason.UNREACHABLE, Reason.REFUSED_ADDRESS, Reason.NOT_MCP)
            return Fetched(problem=error.detail.removesuffix("."), unreachable=unreachable)


async def look_for_domain_token(fetcher: Fetcher, url: str) -> DomainToken:
    fetched = await fetcher.get(f"{origin_of(url)}/.well-known/openai-apps-challenge", b"text/plain, */*")
    if fetched.body is None:
        return DomainToken.UNSEEN if fetched.unseen or fetched.unreachable else DomainToken.ABSENT
    return classify_token(fetched.body)


def classify_token(body: bytes) -> DomainToken:
    """Many sites answer every path with their home page or a greeting. That is no token, and no fault."""
    text = body.decode("utf-8-sig", "replace").strip()
    if text.startswith(("{", "[", '"')):
        return DomainToken.JSON
    words = [word for word in re.split(r"[\s,]+", text) if word]
    if not words or "<" in text or "\ufffd" in text or not all(word.isprintable() for word in words):
        return DomainToken.ABSENT
    if len(words) == 1:
        return DomainToken.PLAIN
    one_each = all(len(part.split()) <= 1 for part in re.split(r"[\n,]", text))
    return DomainToken.LIST if one_each or min(map(len, words)) >= _LONG_WORD else DomainToken.ABSENT
