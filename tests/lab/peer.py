"""The second guest of tests/lab/pair."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from harness.commands import wait_for

ADDRESS = "192.0.2.2"


def _connect() -> socket.socket | None:
    try:
        return socket.create_connection((ADDRESS, 7000), timeout=120)
    except OSError:
        return None


@contextmanager
def started(script: str) -> Iterator[TextIO]:
    """Gives the script's output, which ends when the script does."""
    with wait_for("the peer", _connect) as connection, connection.makefile() as output:
        connection.sendall(f"exec 2>&1; {script}\n".encode())
        connection.shutdown(socket.SHUT_WR)
        yield output


def sh(script: str) -> str:
    with started(f"set -e; {script}; echo done") as output:
        text = output.read()
    assert text.endswith("done\n"), text
    return text.removesuffix("done\n")
