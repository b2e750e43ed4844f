"""Chooses where scans run. Neither Celery nor Redis is imported until a broker is named."""

import os
from importlib.util import find_spec

from crawler.guard import AddressGuard
from toolgrade.cluster.broker import BROKER_VARIABLE, Broker, chosen_broker
from toolgrade.cluster.policy import Policy
from toolgrade.errors import UserError
from toolgrade.progress import Progress
from toolgrade.project import Project
from toolgrade.update.dispatch import Dispatcher, LocalDispatcher


def choose_dispatcher(project: Project, progress: Progress, guard: AddressGuard | None = None) -> Dispatcher:
    broker = broker_of(project)
    if broker is None:
        return LocalDispatcher(project, progress, guard)
    from toolgrade.cluster.dispatcher import ClusterDispatcher

    if guard:
        project = project.with_settings(allow_private=guard.allow_private)
    return ClusterDispatcher(project, progress, broker)


def broker_of(project: Project) -> Broker | None:
    settings = project.settings.cluster
    if broker := chosen_broker(settings.broker, settings.password_env):
        _require_extra()
    return broker


def run_worker(policy: Policy, progress: Progress) -> None:
    """Until SIGINT or SIGTERM."""
    broker = chosen_broker()
    if broker is None:
        raise UserError(
            f"A worker needs a broker: set {BROKER_VARIABLE}, or give --broker redis://HOST:PORT."
        )
    _require_extra()
    del os.environ[BROKER_VARIABLE]  # Installers inherit the environment.
    from toolgrade.cluster.worker import work

    work(broker, policy, progress)


def _require_extra() -> None:
    if not (find_spec("celery") and find_spec("redis")):
        raise UserError(
            "A broker is set, and using it needs the `cluster` extra. "
            "In toolgrade's source folder, run: pip install '.[cluster]'"
        )
