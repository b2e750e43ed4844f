"""Real Redis servers, worker processes and network namespaces."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from tests.support.needs import ROOT, missing, program
from tests.support.waiting import until

PASSWORD = "s3cr/et@word"
ENCODED_PASSWORD = "s3cr%2Fet%40word"
_CLONE_NEWNET = 0x40000000


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def here(function, *arguments, **options):
    return function(*arguments, **options)


class Namespace:
    """Calling it runs a function on a thread with a network of its own, which children and sockets inherit.

    It has no name, so nothing of it outlives the test.
    """

    def __init__(self):
        self._thread = ThreadPoolExecutor(1)
        if sys.platform != "linux" or self._thread.submit(ctypes.CDLL(None).unshare, _CLONE_NEWNET).result():
            missing("network namespaces need root on Linux")
        self.id = self._thread.submit(threading.get_native_id).result()
        self.ip("link set lo up")

    def __call__(self, function, *arguments, **options):
        with ThreadPoolExecutor(1) as child:  # Its thread is started by whichever thread submits.
            return self._thread.submit(child.submit, function, *arguments, **options).result().result()

    def ip(self, *commands):
        self(subprocess.run, [program("ip"), "-batch", "-"], input="\n".join(commands), text=True, check=True)

    def close(self):
        self._thread.shutdown()


class Program:
    """A process whose output is kept."""

    def __init__(self, argv, *, inside=here, env=None, cwd=None):
        self.process = inside(
            subprocess.Popen,
            list(map(str, argv)),
            env={**os.environ, "PYTHONPATH": str(ROOT), **(env or {})},
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._lines = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.append(line)

    @property
    def output(self):
        return "".join(self._lines)

    def wait_for(self, text, times=1):
        until(lambda: self.output.count(text) >= times or not self._reader.is_alive())
        assert self.output.count(text) >= times, self.output
        return self

    def wait(self):
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(180)
        assert self.process.returncode is not None, self.output
        self._reader.join(10)
        return self.process.returncode

    def stop(self, number=signal.SIGKILL):
        self.process.send_signal(number)
        return self.wait()


class Rig(ExitStack):
    """A Redis that keeps nothing on disk, and whatever is started against it."""

    def __init__(self, folder, *, host="127.0.0.1", inside=here):
        super().__init__()
        self.folder, self.host, self.port, self._inside = folder, host, free_port(), inside
        self.url = f"redis://:{ENCODED_PASSWORD}@{host}:{self.port}/0"

    def start(self, argv, **options):
        started = Program(argv, cwd=self.folder, **{"inside": self._inside, **options})
        self.callback(started.stop)
        return started

    def start_redis(self, *options):
        listen = ["--bind", self.host, "--port", self.port, "--requirepass", PASSWORD]
        self.redis = self.start([program("redis-server"), *listen, "--save", "", *options])
        self.redis.wait_for("Ready to accept")

    def toolgrade(self, *arguments, env=None, **options):
        env = {"TOOLGRADE_BROKER_URL": self.url, **(env or {})}
        return self.start([sys.executable, "-m", "toolgrade", *arguments], env=env, **options)

    def worker(self, *arguments, **options):
        return self.toolgrade("worker", "--cache-dir", self.folder / "cache", *arguments, **options)
