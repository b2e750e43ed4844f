"""Celery's part: one task, and one queue for each worker."""

import logging
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from celery import Celery, bootsteps
from kombu.entity import Queue
from kombu.exceptions import KombuError

from toolgrade.cluster.broker import Broker
from toolgrade.cluster.connection import BROKER_FAULTS, TIMEOUT_SECONDS

TASK = "toolgrade.scan"
_NOT_A_MESSAGE = (ValueError, LookupError, TypeError, AttributeError)
SEND_FAULTS = (KombuError, *BROKER_FAULTS)


class Envelope(NamedTuple):
    """The task's arguments. The job stays text, which kombu's JSON hooks leave alone."""

    run: str
    ticket: str
    lease_seconds: float
    job: str

    @classmethod
    def read(cls, arguments: object) -> "Envelope | None":
        match arguments:
            case [str(run), str(ticket), int(lease) | float(lease), str(job)] if 1 <= lease <= 3600:
                if re.fullmatch(r"[0-9a-f]{16}", run) and re.fullmatch(r"[0-9a-f]{16}", ticket):
                    return cls(run, ticket, lease, job)
        return None


class _App(Celery):  # type: ignore[misc]
    def __init__(self, broker: Broker) -> None:
        super().__init__("toolgrade", backend="disabled", loader="app", set_as_current=False, fixups=[])
        self._broker = broker
        self.conf.update(
            task_serializer="json",
            accept_content=["json"],
            task_ignore_result=True,
            broker_user=broker.username,
            broker_password=broker.password,
            broker_use_ssl=broker.tls and broker.tls_options,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            broker_transport_options={
                "ack_emulation": False,  # Tickets do that job.
                "socket_timeout": TIMEOUT_SECONDS,
                "socket_connect_timeout": TIMEOUT_SECONDS,
                "socket_keepalive": True,
            },
            worker_enable_remote_control=False,  # Or a message could stop a worker, or change its queues.
            worker_prefetch_multiplier=0,  # The coordinator sends no more than a worker has places for.
            worker_cancel_long_running_tasks_on_connection_loss=True,
        )

    def _connection(self, url: str | None, **options: Any) -> Any:
        """Celery would let CELERY_BROKER_URL, set for some other program, win over its configuration."""
        connection = super()._connection(str(self._broker), **options)
        # kombu raises these for an item in the queue that is no message. It is gone, so connect again.
        connection.connection_errors = (*connection.connection_errors, *_NOT_A_MESSAGE)
        return connection


def _queue(name: str) -> Any:
    """It is reached by its name alone, so there is no binding for Redis to lose or to keep."""
    return Queue(name, no_declare=True)  # type: ignore[no-untyped-call]


class Sender:
    """It blocks, and is for one thread."""

    def __init__(self, broker: Broker) -> None:
        self._app = _App(broker)
        self._producer: Any = None

    def send(self, queue: str, envelope: Envelope) -> None:
        """Raises one of SEND_FAULTS."""
        try:
            if self._producer is None:
                connection = self._app.connection_for_write(transport_options={"max_retries": 0})
                self._producer = self._app.amqp.Producer(connection, auto_declare=False)
            self._app.send_task(
                TASK,
                list(envelope),
                queue=_queue(queue),
                producer=self._producer,
                declare=[],
                retry=False,
                argsrepr="(…)",
                ignore_result=True,
            )
        except SEND_FAULTS:
            self.close()
            raise

    def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            with suppress(*SEND_FAULTS):
                producer.connection.release()


@dataclass
class Receiver:
    """A Celery worker in a thread of its own, which passes each envelope on and waits for none."""

    broker: Broker
    queue: str
    accept: Callable[[Envelope], None]
    listening: bool = False
    fault: str | None = None  # Set once it has ended, which it should not.

    def start(self) -> None:
        for name in ("celery", "kombu"):  # They print whole messages, and tracebacks for a lost connection.
            logging.getLogger(name).addHandler(logging.NullHandler())
            logging.getLogger(name).propagate = False
        threading.Thread(target=self._run, name="celery", daemon=True).start()

    def _run(self) -> None:
        try:
            controller = self._app().WorkController(
                hostname=f"toolgrade@{socket.gethostname()}",
                pool_cls="solo",
                concurrency=1,
                without_mingle=True,
                without_gossip=True,
                without_heartbeat=True,
            )
            controller.blueprint.start(controller)  # Its own `start` would only log what went wrong.
            self.fault = "it was shut down"
        except BaseException as error:
            self.fault = type(error).__name__

    def _app(self) -> Any:
        app, receiver = _App(self.broker), self
        app.conf.task_queues = [_queue(self.queue)]

        def strategy(task: Any, *_: Any, **__: Any) -> Callable[..., None]:
            """Celery's own would also send whatever callbacks and chains a message names."""

            def handle(message: Any, *_: Any) -> None:
                message.ack()
                with suppress(KombuError):
                    match message.payload:
                        case [arguments, *_] if envelope := Envelope.read(arguments):
                            task.run(*envelope)

            return handle

        @app.task(name=TASK, shared=False, Strategy=staticmethod(strategy))  # type: ignore[untyped-decorator]
        def scan(*arguments: Any) -> None:
            self.accept(Envelope(*arguments))

        class Listening(bootsteps.StartStopStep):  # type: ignore[misc]
            requires = ("celery.worker.consumer.tasks:Tasks",)

            def start(self, _: Any) -> None:
                receiver.listening = True

            def stop(self, _: Any) -> None:
                receiver.listening = False

        app.steps["consumer"].add(Listening)
        for built_in in set(app.tasks) - {TASK}:
            app.tasks.unregister(built_in)
        return app
