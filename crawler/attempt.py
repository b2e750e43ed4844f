"""The record of trying one source."""

from dataclasses import dataclass

from crawler.errors import Reason, ScanError
from crawler.snapshot import Snapshot, Source


@dataclass(frozen=True)
class Attempt:
    """Either `snapshot` or `reason` is set. All the text is published, and stable from scan to scan."""

    source: Source
    target: str  # The URL as declared, or a package as "npm:name@1.0.0".
    snapshot: Snapshot | None = None
    reason: Reason | None = None
    detail: str = ""
    used: tuple[str, ...] = ()  # What it took, in sentences: placeholders, an older Python, a rebuild.
    reproduce: tuple[str, ...] = ()  # The arguments to `toolgrade lint` that capture the same list.
    # False if an HTTP scan never got a connection: it failed to look up or connect, or never tried.
    connected: bool = True

    @classmethod
    def failed(cls, source: Source, target: str, error: ScanError, used: tuple[str, ...] = ()) -> "Attempt":
        return cls(
            source, target, reason=error.reason, detail=error.detail, used=used, connected=error.connected
        )
