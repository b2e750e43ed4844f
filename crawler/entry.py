"""A catalogue entry: the parts of server.json that a scan or a page needs. All of it is untrusted."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

NAME_PATTERN = r"^[a-zA-Z0-9.-]+/[a-zA-Z0-9._-]+$"


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True)


class Input(_Model):
    """A header, environment variable, argument or template variable."""

    name: str = ""
    description: str = ""
    value: str | None = None
    default: str | None = None
    choices: tuple[str, ...] = ()
    placeholder: str | None = None  # A hint, never a value.
    format: str = "string"
    is_required: bool = False
    is_secret: bool = False
    variables: dict[str, "Input"] = {}


class Argument(Input):
    type: str = "positional"  # Or "named".
    value_hint: str | None = None


class Remote(_Model):
    """An endpoint; also the transport of a package, whose `url` is empty for stdio."""

    type: str = "streamable-http"
    url: str = ""
    headers: tuple[Input, ...] = ()
    variables: dict[str, Input] = {}


class Package(_Model):
    registry_type: str
    identifier: str
    version: str | None = None
    registry_base_url: str | None = None
    runtime_hint: str | None = None
    transport: Remote = Remote(type="stdio")
    runtime_arguments: tuple[Argument, ...] = ()
    package_arguments: tuple[Argument, ...] = ()
    environment_variables: tuple[Input, ...] = ()


class Command(_Model):
    """A local program. Only the operator's own configuration can name one."""

    argv: tuple[str, ...]
    env: dict[str, str] = {}


class Entry(_Model):
    name: str
    version: str = ""
    title: str = ""
    description: str = ""
    website_url: str = ""
    repository_url: str = ""
    remotes: tuple[Remote, ...] = ()
    packages: tuple[Package, ...] = ()
    # The registry parser never sets these two.
    command: Command | None = None
    trusted: bool = False  # May run without a sandbox where there is none.
