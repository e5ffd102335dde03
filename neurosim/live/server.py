"""Serves the page on loopback, to whoever has the token."""

import asyncio
import secrets
import threading
from concurrent.futures import Future
from typing import Any

import tornado.httpserver
import tornado.netutil
import tornado.web

from neurosim.errors import ValidationError
from neurosim.live.worker import Worker

LOOPBACK = "127.0.0.1"
LONGEST_REQUEST = 2**20


class _Handler(tornado.web.RequestHandler):
    def initialize(self, page: str, worker: Worker, token: str) -> None:
        self._page, self._worker, self._token = page, worker, token

    def set_default_headers(self) -> None:
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "same-origin")
        self.set_header("X-Content-Type-Options", "nosniff")
        self.set_header("X-Frame-Options", "DENY")

    def prepare(self) -> None:
        request, own = self.request, f"http://{self.request.host}"
        # Any port will do, as a tunnel may change it. Any other name may be a stranger's.
        is_own_host = request.host_name in (LOOPBACK, "localhost")
        token = self.get_query_argument("token", "")
        has_token = secrets.compare_digest(token.encode(), self._token.encode())
        if not (is_own_host and has_token and request.headers.get("Origin", own) == own):
            self.set_status(403)
            self.finish("Open the whole address that neurosim printed, with its token.")

    def get(self) -> None:
        self.write(self._page)

    async def post(self) -> None:
        self.set_header("Content-Type", "application/json")
        self.write(await asyncio.wrap_future(self._worker.ask(self.request.body)))


class Server:
    """Listens from a thread of its own until it is closed. `url` holds the token."""

    def __init__(self, page: str, worker: Worker, port: int = 0) -> None:
        try:
            sockets = tornado.netutil.bind_sockets(port, LOOPBACK)
        except OSError as error:
            raise ValidationError(f"Cannot listen on port {port}: {error.strerror}.") from None
        token = secrets.token_urlsafe(24)
        self.url = f"http://{LOOPBACK}:{sockets[0].getsockname()[1]}/?token={token}"
        self._closed: Future[None] = Future()
        serving = self._serve(sockets, {"page": page, "worker": worker, "token": token})
        self._thread = threading.Thread(target=asyncio.run, args=[serving], daemon=True)
        self._thread.start()

    async def _serve(self, sockets: Any, given: dict[str, Any]) -> None:
        # The usual log would print the token.
        app = tornado.web.Application([("/", _Handler, given)], log_function=lambda handler: None)
        server = tornado.httpserver.HTTPServer(app, max_body_size=LONGEST_REQUEST)
        server.add_sockets(sockets)
        await asyncio.wrap_future(self._closed)
        server.stop()
        await server.close_all_connections()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.2)  # on Windows, Ctrl-C cannot end a longer wait

    def close(self) -> None:
        if not self._closed.done():
            self._closed.set_result(None)
        self._thread.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
