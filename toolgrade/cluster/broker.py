"""Where the broker is. No message here quotes a URL as it was given, since it may hold a password."""

import os
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from toolgrade.errors import UserError

BROKER_VARIABLE = "TOOLGRADE_BROKER_URL"
NO_BROKER = "none"
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_SHAPE = (
    "should look like redis://HOST:6379/0, or rediss:// for TLS, "
    "with any of / ? # @ % in a password percent-encoded"
)


@dataclass(frozen=True)
class Broker:
    host: str
    port: int = 6379
    database: int = 0
    username: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)
    tls: bool = False
    tls_files: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'rediss' if self.tls else 'redis'}://{host}:{self.port}/{self.database}"

    @property
    def tls_options(self) -> dict[str, str | bool]:
        """Left to itself, kombu verifies no certificate."""
        return {"ssl_cert_reqs": "required", "ssl_check_hostname": True, **dict(self.tls_files)}


def parse_broker(url: str) -> Broker:
    """Raises ValueError."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise ValueError(_SHAPE) from None
    if not (
        parts.scheme in ("redis", "rediss")
        and re.fullmatch(r"[\w.:-]+", parts.hostname or "", re.ASCII)
        and re.fullmatch(r"(/[0-9]{0,5})?", parts.path)
        and "@" not in parts.query
        and not parts.fragment
    ):
        raise ValueError(_SHAPE)
    tls, files = parts.scheme == "rediss", tuple(parse_qsl(parts.query, keep_blank_values=True))
    if any(not tls or key not in _TLS_FILES for key, _ in files):
        raise ValueError(f"takes no query but {', '.join(_TLS_FILES)}, and those only with rediss://")
    return Broker(
        host=parts.hostname or "",
        port=port or 6379,
        database=int(parts.path[1:] or 0),
        username=unquote(parts.username or "") or None,
        password=unquote(parts.password or "") or None,
        tls=tls,
        tls_files=files,
    )


def _chosen_url(setting: str | None) -> str:
    """The environment, which `--broker` sets, wins over the setting."""
    return os.environ.get(BROKER_VARIABLE, "").strip() or setting or NO_BROKER


def names_a_broker(setting: str | None) -> bool:
    return _chosen_url(setting).lower() != NO_BROKER


def chosen_broker(setting: str | None = None, password_env: str | None = None) -> Broker | None:
    if not names_a_broker(setting):
        return None
    try:
        broker = parse_broker(_chosen_url(setting))
    except ValueError as error:
        raise UserError(f"The broker's URL (--broker, or {BROKER_VARIABLE}) {error}.") from None
    for key, path in broker.tls_files:
        if not Path(path).is_file():
            raise UserError(f"The broker's {key} is {path!r}, which is not a file.")
    if broker.password or not password_env:
        return broker
    if not os.environ.get(password_env):
        raise UserError(
            f"cluster.password_env names {password_env}, which is not set. Set it, and try again."
        )
    return replace(broker, password=os.environ[password_env])
