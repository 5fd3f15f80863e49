"""In the guest: roced beside node_exporter, on 8 NICs of about 900 statistics."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench.measure import cpu_shares, peak_megabytes, report, timed_scrape
from harness.commands import TOOLS, sh, wait_for
from harness.daemon import Daemon, fetch
from harness.scrape import Scrape
from lab.guest_case import Nic, enforcing, load_labnic

EXPORTER = ("127.0.0.1", 9100)


def calls(nics: list[Nic], kind: str = "") -> int:
    return sum(count for nic in nics for name, count in nic.calls().items() if kind in ("", name))


def start_job(nics: list[Nic]) -> None:
    """The counters that move under a healthy job, since roced serves still ones more cheaply."""
    for nic in nics:
        for way in ("rx", "tx"):
            for counter in ("bytes_phy", "prio3_bytes", "vport_rdma_unicast_bytes"):
                nic.set(f"rate/ethtool/{way}_{counter}", 4e10)
            nic.set(f"rate/ethtool/{way}_vport_rdma_unicast_packets", 1e7)
        for counter in ("np_cnp_sent", "rp_cnp_handled", "np_ecn_marked_roce_packets", "rx_write_requests",
                        "rx_read_requests"):
            nic.set(f"rate/hw/{counter}", 20_000)
        nic.set("rate/ethtool/rx_corrected_bits_phy", 1000)


def beside_node_exporter(daemon: Daemon, nics: list[Nic]) -> None:
    # An unlimited budget, so that emulation cannot stretch the interval and flatter the figure.
    daemon.write_config(enforcing(base="read_budget: 100%\n"))
    daemon.start()
    daemon.wait_until_in_sync()
    start_job(nics)
    exporter = subprocess.Popen(
        [TOOLS / "usr/bin/prometheus-node-exporter", "--web.listen-address=127.0.0.1:9100",
         "--collector.disable-defaults", "--collector.infiniband", "--collector.ethtool"],
        stderr=subprocess.DEVNULL)
    wait_for("node_exporter", lambda: ":9100" in sh("ss -ltn"))
    ours, theirs = daemon.scrape(), Scrape(fetch(EXPORTER, "/metrics")[1])
    of_a_port = ours.text.count('netdev="lab0"')
    report("Series", f"{ours.count()} against {theirs.count()}; {of_a_port} a port")
    turns = []
    for _ in range(15):
        time.sleep(1.3)  # for new values
        turns.append((timed_scrape(daemon.address), timed_scrape(EXPORTER)))
    fast, slow = (statistics.median(turn[which] for turn in turns) for which in (0, 1))
    report("Scrape time", f"{fast * 1e3:.0f} ms against {slow * 1e3:.0f} ms: {slow / fast:.1f} times faster")
    light, heavy = cpu_shares({daemon.process.pid: daemon.address, exporter.pid: EXPORTER})
    report("CPU", f"{light:.1%} against {heavy:.1%}: {light / heavy:.2f} of it")
    report("Peak memory, ring nearly empty",
           f"{peak_megabytes(daemon.process.pid):.1f} MB against {peak_megabytes(exporter.pid):.1f} MB")
    exporter.terminate()
    daemon.stop()


def driver_calls(daemon: Daemon, nics: list[Nic]) -> None:
    daemon.write_config("intervals: {counters: 1h, verify: 1h}\nread_budget: 100%")
    daemon.start()
    wait_for("the first audit", lambda: daemon.scrape().series("roced_check_status"))
    before = calls(nics)
    for _ in range(20):
        timed_scrape(daemon.address)
    report("Driver calls a scrape", f"{(calls(nics) - before) / 20:g}")
    daemon.stop()

    daemon.write_config("intervals: {verify: 1h}\nread_budget: 100%")
    before_by_kind = {kind: calls(nics, kind) for kind in ("ethtool_read", "hw_read")}
    daemon.start()
    daemon.wait_for_reads("ethtool", 160)
    scrape = daemon.scrape()
    daemon.stop()
    for source, kind in (("ethtool", "ethtool_read"), ("rdma", "hw_read")):
        samples = scrape.value("roced_reads_total", source=source) or 0
        report(f"Driver value reads a sample, {source}",
               f"{(calls(nics, kind) - before_by_kind[kind]) / samples:.1f}")


def slow_driver(daemon: Daemon, nics: list[Nic]) -> None:
    for nic in nics:
        nic.set("delay_us", 20_000)
    daemon.write_config(enforcing(base=""))
    daemon.start()
    before, start = sum(nic.get("busy_us") for nic in nics), time.monotonic()
    time.sleep(90)
    share = (sum(nic.get("busy_us") for nic in nics) - before) / 1e6 / (time.monotonic() - start)
    interval = daemon.scrape().value("roce_source_interval_seconds", netdev="lab0", source="ethtool")
    report("Time holding RTNL, 20 ms a call", f"{share:.1%} of a 5% budget; ethtool every {interval} s")
    daemon.stop()


def full_ring(daemon: Daemon, nics: list[Nic]) -> None:
    daemon.write_config(enforcing(base="intervals: {counters: 80ms}\n"))
    daemon.start()
    cpu_shares({daemon.process.pid: daemon.address}, scrapes=41)
    peak = peak_megabytes(daemon.process.pid)
    points = min(len(daemon.api(f"trace/{nic.name}")["time"]) for nic in nics)
    report("Peak memory, ring full", f"{peak:.1f} MB, with {points} of 6000 points a port")


def main() -> None:
    daemon, nics = Daemon(Path(tempfile.mkdtemp())), load_labnic(*["mlx5"] * 8, channels=64)
    report("Statistics a NIC", str(len(nics[0].statistics())))
    for part in (full_ring,) if sys.argv[1:] == ["ring"] else (beside_node_exporter, driver_calls, slow_driver):
        part(daemon, nics)


if __name__ == "__main__":
    main()
