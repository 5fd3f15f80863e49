"""In a pair of guests: rocectl probe beside perftest, in turns."""

import json
import statistics
from collections import defaultdict

from bench.measure import report
from harness.commands import ROCECTL, run, wait_for
from lab import peer

ROUNDS = 7
SMALL, LARGE = 64, 65536
OPERATIONS = ("write", "read", "send")


def perftest(command: str) -> list[float]:
    command += " -d rxe0 -x 1 -F --report_gbits"
    with peer.started(command) as server:
        wait_for("perftest's server", lambda: ":18515" in peer.sh("ss -ltn"))
        output = run(*command.split(), peer.ADDRESS).stdout
        server.read()
    return [float(word) for word in output.splitlines()[-2].split()]


def perftest_round() -> dict[str, float]:
    figures = {}
    for name in OPERATIONS:
        figures[f"{name} latency, us"] = perftest(f"ib_{name}_lat -s {SMALL} -n 2000")[4]
        figures[f"{name} bandwidth, Mbit/s"] = perftest(f"ib_{name}_bw -s {LARGE} -n 300 -N")[3] * 1e3
    return figures


def probe_round() -> dict[str, float]:
    with peer.started(f"{ROCECTL} probe --serve") as server:
        server.readline()
        result = json.loads(run(ROCECTL, "probe", peer.ADDRESS, "--json", "--sizes", f"{SMALL},{LARGE}",
                                "--queue-pairs", "1", "--step", "1s", status=None).stdout)
        server.read()
    return {**{f"{step['operation']} latency, us": step["median_us"]
               for step in result["latency"] if step["size"] == SMALL},
            **{f"{step['operation']} bandwidth, Mbit/s": step["bits_per_second"] / 1e6
               for step in result["bandwidth"] if step["size"] == LARGE}}


def main() -> None:
    figures: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for _ in range(ROUNDS):
        theirs = perftest_round()
        for name, value in probe_round().items():
            figures[name].append((value, theirs[name]))
    for name, pairs in figures.items():
        ours, reference = (statistics.median(values) for values in zip(*pairs))
        report(f"Probe: {name}", f"{ours:.0f} against {reference:.0f}: {ours / reference - 1:+.0%}")


if __name__ == "__main__":
    main()
