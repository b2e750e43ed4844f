import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from toolgrade.cli import main


class Run(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, which loads the tokenizer once, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)

    def run(*args, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["toolgrade", *map(str, args)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as exit_info:
            main()
        return Run(exit_info.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def save(cli):
    def save(name, value):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(value if isinstance(value, str) else json.dumps(value, indent=2), encoding="utf-8")
        return name

    return save
