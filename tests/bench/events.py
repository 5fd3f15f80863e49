"""From a link event to the metric, on a veth pair. It needs a network namespace of its own."""

import socket
import subprocess
import tempfile
import time
from pathlib import Path

from bench.measure import report
from harness.commands import sh
from harness.daemon import Daemon

EVENTS = 1000
RTMGRP_LINK = 1
IFF_LOWER_UP = 1 << 16


def await_event(events: socket.socket, index: int, up: bool) -> None:
    while True:
        *_, of_index, flags = memoryview(events.recv(65536)[:28]).cast("I")
        if of_index == index and bool(flags & IFF_LOWER_UP) == up:
            return


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"] or "UP" in sh("ip link show lo"):
        raise SystemExit("this is not a fresh network namespace")
    sh("ip link set lo up; ip link add near up type veth peer name far; ip link set far up")
    delays = []
    with (tempfile.TemporaryDirectory() as directory,
          socket.socket(socket.AF_NETLINK, socket.SOCK_RAW) as events,
          subprocess.Popen(["ip", "-batch", "-"], stdin=subprocess.PIPE, bufsize=0) as ip):
        assert ip.stdin
        daemon = Daemon(Path(directory), "ports: [{match: {netdev: near}}]")
        daemon.start()
        try:
            events.bind((0, RTMGRP_LINK))
            for up in (False, True) * (EVENTS // 2):
                ip.stdin.write(b"link set far up\n" if up else b"link set far down\n")
                await_event(events, socket.if_nametoindex("near"), up)
                start = time.perf_counter()
                while daemon.scrape().value("roce_link_up", netdev="near") != up:
                    pass
                delays.append((time.perf_counter() - start) * 1e3)
        finally:
            daemon.stop()
    delays.sort()
    report("Link event to metric", f"median {delays[EVENTS // 2]:.1f} ms, "
                                   f"99th percentile {delays[EVENTS * 99 // 100]:.1f} ms")


if __name__ == "__main__":
    main()
