"""The far end of each kind of sink, on loopback. Each takes nothing until `start`."""

import contextlib
import json
import os
import socket
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class Receiver:
    def __init__(self):
        self.data = []  # The `data` of each record.
        self.process = {}  # What the daemon's process needs.

    def numbers(self):
        return [int(data["n"]) for data in self.data]

    def read(self, stream):
        for line in stream:
            if line != b"\n":
                self.data.append(json.loads(line)["data"])


def in_background(function):
    thread = threading.Thread(target=function, daemon=True)
    thread.start()
    return thread


class PipeReceiver(Receiver):
    """A named pipe that starts out full."""

    def __init__(self, path, kind):
        super().__init__()
        os.mkfifo(path)
        self.read_end = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        self.write_end = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(self.write_end, b"\n" * 4096)
        os.set_blocking(self.read_end, True)
        os.set_blocking(self.write_end, True)
        self.sink = {"type": "file", "path": str(path)} if kind == "file" else {"type": "stdout"}
        if kind == "stdout":
            self.process = {"stdout": self.write_end}

    def start(self):
        def read():
            with open(os.dup(self.read_end), "rb") as stream:
                self.read(stream)

        in_background(read)

    def close(self):
        os.close(self.write_end)
        os.close(self.read_end)


class TcpReceiver(Receiver):
    def __init__(self):
        super().__init__()
        self.socket = socket.socket()
        self.socket.settimeout(60)
        self.socket.bind(("127.0.0.1", 0))
        self.sink = {"type": "tcp", "address": f"localhost:{self.socket.getsockname()[1]}"}

    def start(self):
        def read():
            with contextlib.suppress(OSError):
                while True:
                    with self.socket.accept()[0] as connection, connection.makefile("rb") as stream:
                        self.read(stream)

        self.socket.listen()
        in_background(read)

    def close(self):
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body)
        receiver.requests.append(request)
        status, headers, reply = receiver.answer(request) or (200, {}, b"")
        if status == 200:
            receiver.take(body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(reply)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


class HttpReceiver(Receiver):
    """`answer` may give a status, headers and a body in place of a 200."""

    def __init__(self, kind="http"):
        super().__init__()
        self.requests = []
        self.items = []
        self.answer = lambda request: None
        self.thread = None
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server.receiver = self
        self.server.server_bind()
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.sink = {"type": kind, "url": self.url, **({"batch": 100} if kind == "http" else {})}

    def take(self, body):
        for document in map(json.loads, body.splitlines()):
            for item in document if isinstance(document, list) else [document]:
                self.items.append(item)
                self.data.append(item.get("data", item.get("annotations")))

    def start(self):
        self.server.server_activate()
        self.thread = in_background(lambda: self.server.serve_forever(0.02))

    def close(self):
        if self.thread:
            self.server.shutdown()
        self.server.server_close()


def seconds_left(alert):
    return datetime.fromisoformat(alert["endsAt"]).timestamp() - time.time()


def make_receiver(kind, folder):
    if kind in ("stdout", "file"):
        return PipeReceiver(folder / "pipe", kind)
    return TcpReceiver() if kind == "tcp" else HttpReceiver(kind)
