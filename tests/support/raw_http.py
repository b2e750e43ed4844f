"""A loopback HTTP server that says exactly what a test tells it to. It does not import the SDK.

    with raw_server(lambda request: Answer(429, headers={"Retry-After": "1"})) as server: ...
    with raw_server(mcp_script([{"name": "now", "inputSchema": None}])) as server: ...

`server.script` can be replaced at any time, and `server.requests` is the log.
"""

import json
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import parse_headers

HOLD = object()  # As an answer or a chunk: stay silent until the client leaves.
DROP = object()  # As an answer or a chunk: close the connection.


@dataclass
class Seen:
    """One HTTP request."""

    verb: str
    path: str
    headers: dict  # Names in lower case.
    body: bytes = b""

    @property
    def message(self):
        try:
            return json.loads(self.body)
        except ValueError:
            return {}

    @property
    def method(self):
        return self.message.get("method")

    @property
    def cursor(self):
        return self.message.get("params", {}).get("cursor")


@dataclass
class Answer:
    status: int = 200
    body: object = b""  # Bytes, or an iterable of chunks, each sent by itself.
    headers: dict = field(default_factory=dict)


class RequestLog:
    requests: list

    @property
    def methods(self):
        """The JSON-RPC methods that it was sent, in order."""
        return [request.method for request in self.requests if request.method]


def reply_bytes(request, result):
    return json.dumps({"jsonrpc": "2.0", "id": request.message["id"], "result": result}).encode()


def json_answer(value, status=200, headers=None):
    body = value if isinstance(value, bytes) else json.dumps(value).encode()
    return Answer(status, body, {"Content-Type": "application/json", **(headers or {})})


def result(request, value, headers=None):
    return json_answer(reply_bytes(request, value), headers=headers)


def error(request, code, status=200, data=None, message="No."):
    fault = {"code": code, "message": message, **({} if data is None else {"data": data})}
    return json_answer({"jsonrpc": "2.0", "id": request.message.get("id"), "error": fault}, status)


def events(chunks, headers=None):
    return Answer(200, chunks, {"Content-Type": "text/event-stream", **(headers or {})})


def greeting(version="2025-11-25"):
    info = {"name": "raw", "version": "1.0.0"}
    return {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info}


def mcp_script(tools, *, version="2025-11-25", session=None):
    """A handshake-era server. `tools` is a list, or a function from the tools/list request to an Answer."""

    def script(request):
        if request.verb != "POST":
            return Answer(405)
        if request.method == "initialize":
            return result(request, greeting(version), session and {"Mcp-Session-Id": session})
        if request.method == "tools/list":
            return tools(request) if callable(tools) else result(request, {"tools": tools})
        return error(request, -32601) if request.method and "id" in request.message else Answer(202)

    return script


class RawServer(RequestLog, socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, script, host, tls):
        super().__init__((host, 0), _Handler)
        self.script = script
        self.tls = tls
        self.requests = []
        self.connections = 0
        self.port = self.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        self.url = f"{self.origin}/mcp"


@contextmanager
def raw_server(script=None, *, host="127.0.0.1", tls=None):
    """`script` takes a Seen and gives an Answer, raw bytes, HOLD or DROP. `tls` is a server's SSLContext."""
    with RawServer(script, host, tls) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.connections += 1
        if self.request.family == socket.AF_INET:
            self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):  # The client left, as it often should.
            if self.server.tls:
                self.request = self.server.tls.wrap_socket(self.request, server_side=True)
            with self.request, self.request.makefile("rb") as reader:
                while (request := _read_request(reader)) and self._answer(request):
                    pass

    def _answer(self, request):
        """Whether the connection stays open."""
        self.server.requests.append(request)
        answer = self.server.script(request)
        if not isinstance(answer, Answer):
            self._send(answer)
            return False
        whole = isinstance(answer.body, bytes)
        framing = {"Content-Length": len(answer.body)} if whole else {"Transfer-Encoding": "chunked"}
        fields = "".join(f"{name}: {value}\r\n" for name, value in {**framing, **answer.headers}.items())
        head = f"HTTP/1.1 {answer.status} Scripted\r\n{fields}\r\n".encode()
        if whole:
            return self._send(head + answer.body)
        self._send(head)
        for chunk in answer.body:
            if not self._send(b"%x\r\n%s\r\n" % (len(chunk), chunk) if isinstance(chunk, bytes) else chunk):
                return False
        return self._send(b"0\r\n\r\n")

    def _send(self, data):
        if data is HOLD:
            while self.request.recv(4096):
                pass
        elif data is not DROP:
            self.request.sendall(data)
        return isinstance(data, bytes)


def _read_request(reader):
    if reader.peek(1)[:1] == b"\x16":  # A TLS greeting on a plain port.
        return None
    words = reader.readline().decode("latin-1").split()
    if len(words) != 3:
        return None
    headers = {name.lower(): value for name, value in parse_headers(reader).items()}
    return Seen(words[0], words[1], headers, reader.read(int(headers.get("content-length", 0))))
