"""Where things are on the site. Paths are relative to its root, and a page's path ends in a slash."""

import hashlib
import re
from urllib.parse import urlsplit

SERVERS = "servers"
_PART_LENGTH = 80
_PLAIN_PART = re.compile(r"[a-z0-9][a-z0-9._-]*(?<!\.)")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)")
_WEB_ADDRESS = re.compile(r"https?://[!-~]+", re.IGNORECASE)


def server_folder(name: str) -> str:
    """`NAMESPACE/NAME`, safe on every file system, and distinct for names that differ only in case."""
    namespace, _, rest = name.partition("/")
    return f"{_folder_part(namespace)}/{_folder_part(rest)}"


def _folder_part(part: str) -> str:
    if len(part) <= _PART_LENGTH and _PLAIN_PART.fullmatch(part) and not _WINDOWS_DEVICE.match(part):
        return part
    # No plain part has a tilde, so a respelled one cannot take a plain one's folder.
    readable = re.sub(r"[^a-z0-9._-]", "-", part.lower()).strip("._-")[: _PART_LENGTH - 20] or "x"
    if _WINDOWS_DEVICE.match(readable):
        readable = f"x-{readable}"
    return f"{readable}~{hashlib.sha256(part.encode(errors='surrogatepass')).hexdigest()[:12]}"


def server_path(name: str) -> str:
    return f"{SERVERS}/{server_folder(name)}/"


def rule_path(rule_id: str) -> str:
    """`rule_id` is `CATEGORY/RULE`."""
    return f"rules/{rule_id}/"


def listing_path(listing: str, page: int) -> str:
    return f"{listing}/" if page == 1 else f"{listing}/{page}/"


def root_from(path: str) -> str:
    """The relative link from the page or file at `path` to the root."""
    return "../" * path.count("/") or "./"


def web_link(url: str | None) -> str | None:
    """`url` if it is safe to link to: http(s), with a host and no credentials."""
    if not url or len(url) > 2000 or not _WEB_ADDRESS.fullmatch(url) or "\\" in url:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    return url if parts.hostname and "@" not in parts.netloc else None
