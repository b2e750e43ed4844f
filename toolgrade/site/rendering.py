"""The Jinja environment that the site's and the service's pages share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jinja2

import site_templates
from scoring.printable import shorten
from scoring.version import ENGINE_VERSION
from toolgrade.project import Project
from toolgrade.settings import Settings
from toolgrade.site import text, urls

BUILT_IN_TEMPLATES = Path(site_templates.__file__).parent

# `form-action` comes last, so that the service's origin can follow it.
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'self'"
)


def content_security_policy(settings: Settings) -> str:
    """The policy of every page. The maintainer box may post to the service, on whatever host it has."""
    if not settings.service_url:
        return CONTENT_SECURITY_POLICY
    service = urlsplit(settings.service_url)
    return f"{CONTENT_SECURITY_POLICY} {service.scheme}://{service.netloc}"


@dataclass(frozen=True)
class Site:
    """`site` in templates: every setting that can change a published byte."""

    name: str
    tagline: str
    base_url: str | None  # With its final slash.
    service_url: str | None  # Without one.
    contact: str | None
    policy: str
    twins: bool
    context_window: int
    scan_schedule: str
    engine_version: str

    @classmethod
    def of(cls, settings: Settings) -> "Site":
        return cls(
            name=settings.name,
            tagline="MCP servers, with what each costs in context and a grade that anyone can reproduce.",
            base_url=settings.base_url and f"{settings.base_url}/",
            service_url=settings.service_url,
            contact=settings.contact,
            policy=content_security_policy(settings),
            twins=settings.site.twins,
            context_window=settings.site.context_window,
            scan_schedule=settings.schedule.scan,
            engine_version=ENGINE_VERSION,
        )


def template_folders(project: Project) -> list[Path]:
    """The operator's folder, then ours: the first that has a file wins."""
    return [project.root / project.settings.site.templates, BUILT_IN_TEMPLATES]


def make_environment(project: Project) -> jinja2.Environment:
    """Escapes every value, and spells out invisible characters. `.md` and `.txt` templates escape for themselves."""
    ours = jinja2.FileSystemLoader(BUILT_IN_TEMPLATES)
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [
                jinja2.FileSystemLoader(template_folders(project), encoding="utf-8-sig"),
                jinja2.PrefixLoader({"built-in": ours}),  # For an override to extend what it replaces.
            ]
        ),
        autoescape=jinja2.select_autoescape(disabled_extensions=("md", "txt"), default=True),
        undefined=jinja2.StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.globals["site"] = Site.of(project.settings)
    for function in (text.number, text.signed, text.compact, text.percent, text.plural, text.day):
        environment.filters[function.__name__] = function
    environment.filters.update(
        shorten=shorten,
        one_line=text.one_line,
        web_link=urls.web_link,
        server_path=urls.server_path,
        server_folder=urls.server_folder,
        rule_path=urls.rule_path,
    )
    return environment


def _finalize(value: Any) -> Any:
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return text.shown(value)
    return value
