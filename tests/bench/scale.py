"""80 simulated ports against 8."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from bench.measure import cpu_shares, peak_megabytes, report
from harness.daemon import Daemon


def main() -> None:
    with ExitStack() as stack:
        nodes = [Daemon(Path(stack.enter_context(tempfile.TemporaryDirectory()))) for _ in range(2)]
        for node, ports in zip(nodes, ("8", "80")):
            stack.callback(node.stop)
            node.simulate("healthy", "--ports", ports)
            node.wait_until_in_sync()
        few, many = cpu_shares({node.process.pid: node.address for node in nodes})
        report("CPU, 80 ports against 8", f"{many:.2%} against {few:.2%}: {many / few:.1f} times")
        few, many = (peak_megabytes(node.process.pid) for node in nodes)
        report("Peak memory, 80 ports against 8", f"{many:.1f} MB against {few:.1f} MB: {many / few:.1f} times")


if __name__ == "__main__":
    main()
