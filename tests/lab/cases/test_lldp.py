"""The switch's side: real lldpd, and real switches' frames, across a veth pair."""

import os
import socket
import struct
from pathlib import Path

from harness.commands import TOOLS, background, run, sh, wait_for
from lab.guest_case import BRISK, GuestCase

CAPTURES = Path(os.environ.get("ROCED_CAPTURES", ""), "pcap")
LISTENING = BRISK + "lldp: true\nports: [{match: {netdev: host0}}]"


def lldp_frames(capture: Path) -> list[bytes]:
    rest, frames = capture.read_bytes()[24:], []
    while rest:
        end = 16 + struct.unpack_from("<I", rest, 8)[0]
        frames.append(rest[16:end])
        rest = rest[end:]
    return [frame for frame in frames if frame[12:14] == b"\x88\xcc"]


class LldpTest(GuestCase):
    def setUp(self) -> None:
        super().setUp()
        sh("""sysctl -qw net.ipv6.conf.default.disable_ipv6=1
              ip link add host0 up mtu 4200 type veth peer name leaf0 mtu 4200; ip link set leaf0 up""")
        self.addCleanup(sh, "ip link delete host0; sysctl -qw net.ipv6.conf.default.disable_ipv6=0")

    def lldpcli(self, interface: str, command: str) -> str:
        return run(TOOLS / "usr/sbin/lldpcli", "-u", self.directory / interface, *command.split(),
                   status=None).stdout

    def start_lldpd(self, interface: str, *commands: str) -> None:
        # Not useradd: the guest can read only what the user who started it can, and it needs the shadow files.
        sh("getent passwd _lldpd || { echo _lldpd:x:64999:64999::/:/bin/false >>/etc/passwd; "
           "echo _lldpd:x:64999: >>/etc/group; }")
        os.environ["LD_LIBRARY_PATH"] = f"{TOOLS}/usr/lib/x86_64-linux-gnu"
        self.enterContext(background(TOOLS / "usr/sbin/lldpd", "-d", "-I", interface, "-L", "/bin/true",
                                     "-u", self.directory / interface, "-p", f"/run/{interface}.pid"))
        wait_for("lldpd", lambda: "Transmit delay" in self.lldpcli(interface, "show configuration"))
        for command in (*commands, "resume"):
            self.lldpcli(interface, command)

    def test_a_neighbour_is_named_compared_and_forgotten_beside_lldpd(self) -> None:
        self.start(LISTENING)
        self.start_lldpd("host0", "configure lldp status rx-only")
        self.start_lldpd("leaf0", 'configure system hostname leaf<7>', "configure lldp tx-interval 1",
                         "configure lldp portidsubtype ifname",
                         "configure lldp custom-tlv oui 00,12,0f subtype 4 oui-info 05,ee")
        self.daemon.wait_for_metric(1, "roce_neighbor_info", switch="leaf<7>", switch_port="leaf0")
        self.daemon.wait_for_metric(1, "roce_condition_cause_info", cause="frame_size")
        wait_for("lldpd to hear it too", lambda: "leaf<7>" in self.lldpcli("host0", "show neighbors"))
        self.lldpcli("leaf0", "pause")
        self.daemon.wait_for_metric(None, "roce_neighbor_info")
        self.daemon.wait_for_condition("switch_mismatch", False)
        self.assertEqual(Path("/sys/class/net/host0/statistics/tx_packets").read_text(), "0\n")

    def test_captured_frames_name_the_port_that_tcpdump_does(self) -> None:
        if not CAPTURES.is_dir():
            self.skipTest("ROCED_CAPTURES names no folder")
        self.start(LISTENING)
        for capture in sorted(CAPTURES.glob("*.pcap")):
            decoded = sh(f"tcpdump -Z root -nv -c1 -r {capture} ether proto 0x88cc")
            port = decoded.partition("Port ID TLV")[2].splitlines()[1].partition("): ")[2]
            with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as switch:
                switch.sendto(lldp_frames(capture)[0], ("leaf0", 0))
            self.daemon.wait_for_metric(1, "roce_neighbor_info", switch_port=port)
