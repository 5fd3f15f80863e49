"""rocectl probe between two guests, over Soft-RoCE. It also leaves captures for check_capture.py."""

import json
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

from harness.commands import ROCECTL, background, run, sh
from lab import peer
from lab.guest_case import GuestCase

QUICK = ("--sizes", "64,65536", "--queue-pairs", "1,2", "--step", "100ms")


@contextmanager
def serving() -> Iterator[TextIO]:
    with peer.started(f"{ROCECTL} probe --serve & echo $! >/tmp/server; wait $!; echo status $?") as output:
        assert "Waiting" in (line := output.readline()), line
        yield output


@contextmanager
def capturing(**options: str) -> Iterator[None]:
    with ExitStack() as stack:
        dumps = [stack.enter_context(background("tcpdump", "-Zroot", "-B65536", "--immediate-mode", *text.split(),
                                                "-w", f"/tmp/{name}.pcap", "udp port 4791"))
                 for name, text in options.items()]
        for dump in dumps:
            assert dump.stdout and any("listening on" in line for line in dump.stdout)
        yield
        for dump in dumps:
            dump.send_signal(signal.SIGINT)
            assert "\n0 packets dropped by kernel" in (report := dump.communicate()[0]), report
    sh("mv /tmp/*.pcap /out/")


class ProbeTest(GuestCase):
    def probe(self, *arguments: str, status: int) -> str:
        done = run(ROCECTL, "probe", *arguments, status=status)
        return done.stdout if "--json" in arguments else done.stdout + done.stderr

    def test_a_good_path_is_measured_with_the_profiles_tos(self) -> None:
        config = self.file("probe.yaml", "profiles: {p: {roce: {tos: 106}}}")
        with serving() as server, capturing(clean="-i eth0 -s 100", cooked="-i any -s 120"):
            result = json.loads(self.probe(peer.ADDRESS, *QUICK, "--json", "--config", str(config), status=0))
            self.assertIn("status 0", server.read())
        self.assertEqual((len(result["latency"]), len(result["bandwidth"])), (6, 12))
        self.assertEqual((result["corrupt_sizes"], result["roce_mtu"], result["tos"]), ([], 1024, 106))
        for step in result["latency"]:
            self.assertTrue(0 < step["median_us"] <= step["p99_us"] <= step["max_us"], step)
        for end in ("local", "peer"):
            self.assertGreater(result["counters"][end]["rdma_packets"], 1000)

    def test_a_path_below_its_ceiling_is_slow_over_ipv6_too(self) -> None:
        sh("ip address add 2001:db8::1/64 dev eth0 nodad")
        peer.sh("ip address add 2001:db8::2/64 dev eth0 nodad")
        with serving(), capturing(six="-i eth0 -s 100"):
            output = self.probe("2001:db8::2", "--sizes", "4096", "--queue-pairs", "1", "--step", "100ms",
                                "--speed-mbit", "100000", status=1)
        self.assertIn("[6/6]", output)
        self.assertIn("(slow_path)", output)

    def test_loss_is_found(self) -> None:
        sh("tc qdisc add dev eth0 root netem loss 1% limit 100000")
        self.addCleanup(sh, "tc qdisc delete dev eth0 root")
        peer.sh("tc qdisc add dev eth0 root netem loss 1% limit 100000")
        self.addCleanup(peer.sh, "tc qdisc delete dev eth0 root")
        with serving(), capturing(lossy="-i eth0 -s 100"):
            result = json.loads(self.probe(peer.ADDRESS, "--sizes", "16384", "--queue-pairs", "1", "--step",
                                           "10ms", "--json", status=1))
        self.assertEqual([cause["cause"] for cause in result["causes"]], ["loss"])

    def test_an_absent_peer(self) -> None:
        peer.sh("true")
        self.assertIn("rocectl probe --serve", self.probe(peer.ADDRESS, status=2))
        self.assertIn("no answer from 192.0.2.9", self.probe("192.0.2.9", status=2))
        self.assertIn("waiting for a client", self.probe("--serve", "--timeout", "1s", status=2))

    def test_an_mtu_mismatch(self) -> None:
        sh("ip link set eth0 mtu 4200")
        self.addCleanup(sh, "ip link set eth0 mtu 1500")
        with serving() as server:
            self.assertIn("4096 here and 1024 on the peer", self.probe(peer.ADDRESS, status=2))
            self.assertIn("MTU mismatch", server.read())

    def test_a_peer_that_dies(self) -> None:
        with serving(), background(ROCECTL, "probe", peer.ADDRESS, "--sizes", "64", "--step", "5s") as client:
            assert client.stdout
            self.assertIn("[1/", client.stdout.readline())
            peer.sh("kill -9 $(cat /tmp/server)")
            self.assertIn("the peer", client.communicate(timeout=120)[0])
            self.assertEqual(client.returncode, 2)
