"""rocectl pcap beside tshark, on the lab's capture repeated to about a million packets."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from bench.measure import report
from harness.commands import ROCECTL, run
from lab.check_capture import CAPTURES


def cost(*command: str | Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1), command
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    sample = CAPTURES / "clean.pcap"
    frames = json.loads(run(ROCECTL, "pcap", "--json", sample, status=None).stdout)["frames"]
    copies = 1_000_000 // frames + 1
    with tempfile.TemporaryDirectory() as directory:
        file = Path(directory, "large.pcap")
        run("mergecap", "-a", "-F", "pcap", "-w", file, *[sample] * copies)
        ours = cost(ROCECTL, "pcap", file)
        theirs = cost("tshark", "-n", "-r", file, "-T", "fields", "-e", "infiniband.bth.psn")
    report(f"Reading {frames * copies} packets",
           f"{ours[0]:.2f} s against {theirs[0]:.1f} s: {theirs[0] / ours[0]:.0f} times faster; "
           f"{ours[1]:.0f} MB against {theirs[1]:.0f} MB")


if __name__ == "__main__":
    main()
