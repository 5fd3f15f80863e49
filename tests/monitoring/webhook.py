"""A receiver on loopback that keeps what Alertmanager sends it."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Alert:
    labels: dict[str, str]
    annotations: dict[str, str]


@dataclass(frozen=True)
class Notification:
    receiver: str
    status: str
    fabric: str
    alerts: list[Alert]


@contextmanager
def listen(received: list[Notification]) -> Iterator[int]:
    """Appends each notification to `received`. Yields the port."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            alerts = [Alert(alert["labels"], alert["annotations"]) for alert in body["alerts"]]
            fabric = body["groupLabels"].get("fabric", "")
            received.append(Notification(body["receiver"], body["status"], fabric, alerts))
            self.send_response(200)
            self.end_headers()

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
