"""Serves an ASGI application on a free loopback port, in a thread."""

import socket
import threading
import time
from contextlib import contextmanager

import uvicorn


def listening_socket(host="127.0.0.1"):
    listener = socket.create_server((host, 0), backlog=1024)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serve_asgi(app, listener, **options):
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", timeout_graceful_shutdown=1, **options
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        while not server.started:
            assert thread.is_alive(), "the server did not start"
            time.sleep(0.005)
        yield
    finally:
        server.should_exit = True
        thread.join(30)
        listener.close()
