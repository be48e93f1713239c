"""Serves a scripted model over HTTP."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.hosts.apis import BY_PATH_ENDING
from tests.support.hosts.script import ApiError


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        path = self.path.partition("?")[0]
        api = next((api for ending, api in BY_PATH_ENDING.items() if path.endswith(ending)), None)
        if not api:
            self.send_error(404)
            return
        try:
            stream = "".join(map(_server_sent, api(self.server.model, json.loads(body)))).encode()
        except ApiError:
            self.send_error(400)
            return
        with suppress(ConnectionError):  # the host may have gone during a callback
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.send_header("Content-Length", str(len(stream)))
            self.end_headers()
            self.wfile.write(stream)

    def log_message(self, *_):
        pass


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


@contextmanager
def serving(model, listener):
    with ThreadingHTTPServer(listener.getsockname(), _Handler, bind_and_activate=False) as server:
        server.socket.close()
        server.socket, server.model = listener, model
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
