"""rocectl pcap on the Soft-RoCE traffic that test_probe.py captured, with tshark as the check."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from harness.case import ProgramCase
from harness.commands import ROCECTL, ROOT, run

CAPTURES = ROOT / "build/lab/lab-path"
SEQUENCE_NAK = 0x60


def analyse(path: Path | str, *arguments: str, status: int | None = None, **options: Any) -> Any:
    return json.loads(run(ROCECTL, "pcap", "--json", path, *arguments, status=status, **options).stdout)


def dissect(path: Path, *fields: str, only: str = "infiniband.bth") -> list[list[str]]:
    columns = [word for field in fields for word in ("-e", field)]
    output = run("tshark", "-n", "-r", path, "-Y", only, "-T", "fields", "-E", "occurrence=f", *columns).stdout
    return [line.split("\t") for line in output.splitlines()]


class CaptureTest(ProgramCase):
    def test_flows_and_dscps_equal_tsharks(self) -> None:
        for name, ip, dscp in (("clean", "ip", "dsfield"), ("cooked", "ip", "dsfield"), ("six", "ipv6", "tclass")):
            capture = CAPTURES / f"{name}.pcap"
            rows = dissect(capture, f"{ip}.src", "infiniband.bth.destqp", f"{ip}.{dscp}.dscp")
            flows = analyse(capture)["flows"]
            self.assertGreater(len(rows), 100)
            self.assertEqual({(flow["source"], flow["queue_pair"]): flow["packets"] for flow in flows},
                             Counter((source, int(qp, 16)) for source, qp, _ in rows))
            self.assertEqual({(flow["source"], flow["queue_pair"], value) for flow in flows
                              for value in flow["dscps"]},
                             {(source, int(qp, 16), int(value)) for source, qp, value in rows})

    def test_the_probe_used_its_tos_and_another_is_flagged(self) -> None:
        self.assertEqual(analyse(CAPTURES / "clean.pcap", "--dscp", "26")["totals"]["off_dscp"], 0)
        wrong = analyse(CAPTURES / "clean.pcap", "--dscp", "24", status=1)
        self.assertEqual(wrong["causes"][0]["cause"], "wrong_priority")

    def test_packets_dropped_on_purpose_are_loss(self) -> None:
        capture = CAPTURES / "lossy.pcap"
        report = analyse(capture, status=1)
        self.assertEqual(report["causes"][0]["cause"], "loss")
        naks = dissect(capture, "frame.number", only=f"infiniband.aeth.syndrome == {SEQUENCE_NAK}")
        self.assertEqual(report["totals"]["naks_sequence"], len(naks))
        for name in ("naks_sequence", "gaps", "retransmissions", "lost_on_wire"):
            self.assertGreater(report["totals"][name], 0, name)
        self.assertEqual(report["totals"]["missed_by_capture"], 0)
        self.assertLess(report["totals"]["lost_on_wire"], 0.03 * report["frames"], "1 % was dropped")

    def test_packets_cut_from_the_file_are_not(self) -> None:
        whole, holed = CAPTURES / "clean.pcap", self.directory / "holed.pcapng"
        writes = dissect(whole, "frame.number", only="infiniband.bth.opcode == 7")
        run("editcap", "-F", "pcapng", whole, holed, *(number for number, in writes[10:40:10]))
        before, after = analyse(whole)["totals"], analyse(holed)["totals"]
        self.assertEqual(after["missed_by_capture"] - before["missed_by_capture"], 3)
        self.assertEqual(after["lost_on_wire"], before["lost_on_wire"])

    def test_standard_input_a_cut_off_file_and_an_empty_one(self) -> None:
        whole = (CAPTURES / "clean.pcap").read_bytes()
        with self.file("cut.pcap", whole[:-5]).open("rb") as stream:
            report = analyse("-", stdin=stream)
        self.assertEqual(report["frames"], analyse(CAPTURES / "clean.pcap")["frames"] - 1)
        self.assertIn("cut off", report["warnings"][0])
        self.assertIn("bypasses the netdev", run(ROCECTL, "pcap", self.file("empty.pcap", whole[:24])).stdout)
