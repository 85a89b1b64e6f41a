"""A daemon with one listening source, called `in`, and clients for every kind of it."""

import json
import ssl
import time
from http.client import HTTPConnection, HTTPResponse

from running_daemon import PATIENCE_SECONDS

SOURCE_TYPES = {"tcp": "tcp", "tls": "tcp", "udp": "udp", "http": "http", "https": "http"}


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.text = response.status, response.headers, response.read().decode()

    def json(self):
        assert (self.status, self.headers["Content-Type"]) == (200, "application/json"), self.text
        return json.loads(self.text)


def read_reply(connection):
    response = HTTPResponse(connection)
    response.begin()
    return Reply(response)


def post_head(length, *headers):
    return "\r\n".join(
        ["POST / HTTP/1.1", "Host: weir", f"Content-Length: {length}", *headers, "", ""]
    ).encode()


class Listening:
    def __init__(self, start, certificates, kind, source, settings):
        self.certificates = certificates
        self.type = SOURCE_TYPES[kind]
        self.is_secure = kind in ("tls", "https")
        source = {"type": self.type, "listen": 0, **source}
        if self.is_secure:
            pair = {"cert": str(certificates / "server.pem"), "key": str(certificates / "server.key")}
            source["tls"] = pair | source.get("tls", {})
        self.daemon = start(sources={"in": source}, **settings)

    def connect(self, local=None, identity=None):
        """A socket, past any handshake. `identity` names a client's certificate."""
        if self.type == "udp":
            return self.daemon.udp("in", local)
        connection = self.daemon.connect("in", local=local)
        if not self.is_secure:
            return connection
        context = ssl.create_default_context(cafile=self.certificates / "ca.pem")
        if identity:
            context.load_cert_chain(
                self.certificates / f"{identity}.pem", self.certificates / f"{identity}.key"
            )
        self.daemon.sockets.append(context.wrap_socket(connection, server_hostname="127.0.0.1"))
        return self.daemon.sockets[-1]

    def request(self, body, headers=None, connection=None, method="POST", path="/"):
        client = HTTPConnection("weir", timeout=PATIENCE_SECONDS)
        client.sock = connection or self.connect()
        client.request(method, path, body, headers or {})
        return Reply(client.getresponse())

    def post(self, *args, **options):
        """As `request`, but tries again after a 429, which a loaded machine can cause."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (reply := self.request(*args, **options)).status == 429 and time.monotonic() < deadline:
            time.sleep(0.05)
        return reply

    def send(self, connection, data):
        """Sends whole lines, as one write, datagram or request."""
        if self.type == "http":
            assert self.post(data, connection=connection).status == 200
        else:
            connection.sendall(data)
