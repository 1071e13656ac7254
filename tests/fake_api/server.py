"""The loopback HTTP server: sockets, responses and a quick shutdown."""

import json
import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .errors import error_body


class Exchange(BaseHTTPRequestHandler):
    """One connection, and the means to answer its current request."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"
    raw: bytes

    def do_POST(self) -> None:
        length = int(self.headers.get("content-length", 0))
        self.raw = self.rfile.read(length)
        self._started = False
        if len(self.raw) < length:
            self.close_connection = True
            return
        try:
            self.server.route(self)
        except ConnectionError:
            raise
        except BaseException as error:
            self.server.crashes.append(error)
            self.close_connection = True
            if not self._started:
                body = error_body(500, f"The fake API crashed: {error!r}")
                self.send_json(body, 500, {"x-should-retry": "false"})

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _start(self, status: int, headers: dict[str, str]) -> None:
        self._started = True
        self.send_response(status)
        for name, value in {"request-id": "req_fake", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_json(self, body: dict, status: int = 200, headers: dict[str, str] | None = None) -> None:
        data = json.dumps(body).encode()
        framing = {"content-type": "application/json", "content-length": str(len(data))}
        self._start(status, framing | (headers or {}))
        self.wfile.write(data)

    def fail(self, status: int, message: str) -> None:
        self.send_json(error_body(status, message), status)

    def start_stream(self) -> None:
        self._start(200, {"content-type": "text/event-stream; charset=utf-8", "transfer-encoding": "chunked"})

    def send_chunk(self, data: bytes) -> None:
        if data:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def send_event(self, event: dict) -> None:
        self.send_chunk(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def end_stream(self) -> None:
        self.wfile.write(b"0\r\n\r\n")

    def drop(self) -> None:
        """Hang up with the response unfinished."""
        self.close_connection = True


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, route: Callable[[Exchange], None]) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.route = route
        self.crashes: list[BaseException] = []
        self.closing = threading.Event()
        self._connections: set[socket.socket] = set()
        self._thread = threading.Thread(target=self._accept, name="fake-api", daemon=True)
        self._thread.start()

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(self)  # HTTPServer's would add a reverse DNS lookup.

    def _accept(self) -> None:
        while not self.closing.is_set():
            self.handle_request()

    def process_request(self, request: socket.socket, client_address: object) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request: socket.socket) -> None:
        self._connections.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(error := sys.exc_info()[1], OSError):
            self.crashes.append(error)

    def stop(self) -> None:
        self.closing.set()
        with socket.create_connection(self.server_address):  # Wakes the accept loop, which never polls.
            self._thread.join()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()
