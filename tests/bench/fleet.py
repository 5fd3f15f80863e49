"""What simulated nodes of 8 ports cost Prometheus, with the shipped rules."""

import time
from urllib.parse import urlsplit

from bench.measure import report
from harness.daemon import fetch
from harness.scrape import Scrape
from monitoring.stack import Simulation, running

SIZES = (50, 250)
MINUTES = 3


def measure(nodes: int) -> dict[str, float]:
    with running([Simulation("healthy", nodes)]) as stack:
        def own_metrics() -> Scrape:
            return Scrape(fetch(("127.0.0.1", urlsplit(stack.prometheus_url).port or 0), "/metrics")[1])

        time.sleep(60 * (MINUTES - 1))
        before = own_metrics()
        time.sleep(60)
        after = own_metrics()
        assert stack.prometheus("query", query="sum(up)")["result"][0]["value"][1] == str(nodes)

    def level(name: str) -> float:
        return after.value(name) or 0

    def rate(name: str) -> float:
        return (level(name) - (before.value(name) or 0)) / 60

    return {"series": level("prometheus_tsdb_head_series"),
            "samples a second": rate("prometheus_tsdb_head_samples_appended_total"),
            "MB of memory": level("process_resident_memory_bytes") / 1e6,
            "cores": rate("process_cpu_seconds_total"),
            "s for the slowest rule group": max(
                seconds for _, seconds in after.series("prometheus_rule_group_last_duration_seconds"))}


def main() -> None:
    few, many = (measure(nodes) for nodes in SIZES)
    for name, value in many.items():
        slope = (value - few[name]) / (SIZES[1] - SIZES[0])
        lines = ", ".join(f"{value + slope * (nodes - SIZES[1]):.3g} at {nodes}" for nodes in (1000, 10000))
        report(f"Prometheus: {name}", f"{value:.3g} at {SIZES[1]} nodes; in a straight line, {lines}")


if __name__ == "__main__":
    main()
