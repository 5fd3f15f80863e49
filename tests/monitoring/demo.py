"""Runs a simulated fleet under Prometheus and Alertmanager, and prints each notification until Ctrl-C."""

import argparse
import math
import signal
import sys
import time

from monitoring.servers import StackError
from monitoring.stack import Simulation, Stack, running
from monitoring.webhook import Notification


def describe(notification: Notification) -> str:
    kind = "PAGE" if notification.receiver == "pager" else "ticket"
    lines = [f"{time.strftime('%H:%M:%S')} {kind} ({notification.status}) for fabric {notification.fabric}"]
    for alert in notification.alerts:
        details = dict(alert.annotations)
        lines.append(f"  {details.pop('summary')}")
        lines += [f"    {name}: {text}" for name, text in details.items() if text]
    return "\n".join(lines)


def watch(stack: Stack) -> None:
    # Debian's Alertmanager has no web pages.
    urls = {"Prometheus": stack.prometheus_url, "Alertmanager": f"{stack.alertmanager_url}/api/v2/alerts"}
    for name, url in (urls | stack.node_urls).items():
        print(f"{name:20}{url}")
    print("\nA storm pages after about 90 s, and tickets take 3 minutes or more. Ctrl-C stops.", flush=True)
    while True:
        stack.servers.wait_for("a notification", lambda: bool(stack.notifications), seconds=math.inf)
        print(f"\n{describe(stack.notifications.pop(0))}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="demo", description=__doc__)
    parser.add_argument("scenario", nargs="?", default="pfc-storm", help="of roced-sim; default %(default)s")
    parser.add_argument("--nodes", type=int, default=6, help="to simulate; default %(default)s")
    arguments = parser.parse_args()
    if not 1 <= arguments.nodes <= 1000:
        parser.error("--nodes must be from 1 to 1000")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with running([Simulation(arguments.scenario, arguments.nodes)]) as stack:
            watch(stack)
    except KeyboardInterrupt:
        pass
    except StackError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
