"""The page's server. It listens on 127.0.0.1 alone, and answers only its own page."""

from __future__ import annotations

import re
import select
import socket
import sys
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from shapestride.layout.limits import MAX_TEXT
from shapestride.pictures.interactive import viewer_script

from .workers import SECONDS, Workers, problem

_MOST_BYTES = 6 * MAX_TEXT + 1024  # JSON may spend six bytes on a character.
_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(?::[0-9]{1,5})?")  # Any port, so that one can be forwarded.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".json": "application/json"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(ThreadingHTTPServer):
    """Every file is read here, once. A request can only name one of them."""

    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.
    request_queue_size = 64
    workers: Workers | None = None

    def __init__(self, port: int, seconds: float = SECONDS) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.files = {f"/{path.name}": path.read_bytes() for path in (Path(__file__).parent / "page").iterdir()}
        self.files["/viewer.js"] = viewer_script().encode()
        self.workers = Workers(seconds)

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"

    def server_close(self) -> None:
        super().server_close()
        if self.workers:
            self.workers.close()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10  # For a sender that stalls.
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        path = "/index.html" if path == "/" else path
        if self._is_foreign():
            self._send(HTTPStatus.FORBIDDEN, problem("Only this page, at 127.0.0.1 or localhost, may ask."))
        elif path in self.server.files:
            self._send(HTTPStatus.OK, self.server.files[path], Path(path).suffix)
        else:
            self._send(HTTPStatus.NOT_FOUND, problem("There is no such page."))

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        # No page elsewhere can send JSON without asking first, and we never say yes.
        if self._is_foreign() or self.headers.get_content_type() != "application/json":
            self._send(HTTPStatus.FORBIDDEN, problem("Only this page, at 127.0.0.1 or localhost, may ask, in JSON."))
        elif self.path != "/answer":
            self._send(HTTPStatus.NOT_FOUND, problem("There is no such page."))
        elif not re.fullmatch("[0-9]{1,18}", length):
            self._send(HTTPStatus.LENGTH_REQUIRED, problem("The request has no length."))
        elif int(length) > _MOST_BYTES:
            self._send(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem("The text is past the limit of 1 MB."))
            self._discard(int(length))
        else:
            assert self.server.workers
            self._send(HTTPStatus.OK, self.server.workers.ask(self.rfile.read(int(length)), self._is_abandoned))

    def _discard(self, length: int) -> None:
        """A browser that is still sending takes a closed socket for a failure, and would not show the refusal."""
        for _ in range(min(length, 16 * _MOST_BYTES) // 2**16):
            if not self.rfile.read(2**16):
                return

    def _is_foreign(self) -> bool:
        host = self.headers.get("Host", "")
        return not _HOST.fullmatch(host) or self.headers.get("Origin", f"http://{host}") != f"http://{host}"

    def _is_abandoned(self) -> bool:
        try:
            return bool(select.select([self.connection], [], [], 0)[0]) and not self.connection.recv(1, socket.MSG_PEEK)
        except OSError:
            return True

    def _send(self, status: HTTPStatus, body: bytes, suffix: str = ".json") -> None:
        self.send_response(status)
        own = {"Content-Type": f"{_TYPES[suffix]}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page drops a request when a newer one replaces it.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Every keystroke is a request, so none is logged."""
