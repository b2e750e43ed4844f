"""One build: find what is out of date, render that, and clear up."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from toolgrade.atomic import TEMPORARY_SUFFIX
from toolgrade.errors import UserError
from toolgrade.progress import Progress
from toolgrade.project import Project
from toolgrade.site.directory_files import DIRECTORY, directory_files
from toolgrade.site.fingerprint import fingerprints
from toolgrade.site.fixed_files import FIXED, fixed_files
from toolgrade.site.output import BuildSummary, Output, digest
from toolgrade.site.overrides import check_overrides
from toolgrade.site.rendering import make_environment, template_fault
from toolgrade.site.server_folders import build_server_folders, remove_other_folders
from toolgrade.site.state import BuildState
from toolgrade.site.text import json_bytes
from toolgrade.store import Store, published

_DISK_FAULTS = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")


def build_site(project: Project, *, progress: Progress) -> BuildSummary:
    """Bring output/ up to date. The caller holds the build lock, and has re-scored for this engine."""
    state_file = project.work / "site.db"
    with _explained(project), project.store() as store, store.read():
        check_overrides(project, progress)
        try:
            return _build(project, store, state_file, progress)
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(_DISK_FAULTS):
                raise OSError(0, str(error), str(state_file)) from error
            # If it is toolgrade.db that is at fault, the second try fails too, and the store says so.
            state_file.unlink(missing_ok=True)
            return _build(project, store, state_file, progress)


def _build(project: Project, store: Store, state_file: Path, progress: Progress) -> BuildSummary:
    output = Output(project.output)
    environment = make_environment(project)
    fingerprint = fingerprints(project)
    servers = published.revisions(store)
    inputs = {name: fingerprint.pages + revision for name, revision, _ in servers}

    with closing(BuildState(state_file)) as state:
        FIXED.build(
            fingerprint.pages + fingerprint.assets, lambda: fixed_files(project, environment), output, state
        )
        # A page exists for as long as a listing links to it: written before them, removed after.
        incomplete = build_server_folders(project, fingerprint.pages, inputs, output, state, progress)
        with progress.task("Writing the listings"):
            everything = digest([*fingerprint, *inputs, *inputs.values(), *incomplete])
            DIRECTORY.build(
                everything, lambda: directory_files(project, environment, store, state), output, state
            )
        remove_other_folders(inputs.keys(), output)

    output.write("api/status.json", json_bytes({"scannedAt": {name: at for name, _, at in servers}}))
    for folder in ("", "api/"):
        for entry in output.entries(folder):
            if entry.name.endswith(TEMPORARY_SUFFIX):
                output.remove(folder + entry.name)
    return output.summary


@contextmanager
def _explained(project: Project) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if fault := template_fault(project, error):
            raise fault from error
        if not isinstance(error, OSError):
            raise
        raise UserError(
            f"The site could not be built: {error.strerror or error} ({error.filename or project.output}). "
            "Check that the disk has room and that this user may write there, then run `toolgrade build`; "
            "it goes on from where it stopped."
        ) from error
