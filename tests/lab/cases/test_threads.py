"""Everything at once, for ThreadSanitizer to watch."""

from harness.commands import sh, wait_for
from lab.guest_case import BRISK, GuestCase, enforcing, load_labnic, unload_labnic


class ThreadsTest(GuestCase):
    def test_repairs_reloads_requests_and_a_slow_driver(self) -> None:
        nic, _ = load_labnic("ofed", "bnxt")
        self.settle(enforcing())
        nic.set("delay_us", 150_000)
        nic.set("rate/ethtool/tx_prio3_pause_duration", 900_000)
        self.daemon.reload(enforcing(base=BRISK + "raw_counters: ['*cnp*']\n"))
        sh("dcb app replace dev lab0 dscp-prio 48:1")
        self.daemon.ctl("events")
        self.daemon.wait_for_condition("pfc_storm_source", netdev="lab0")
        wait_for("the repair", lambda: nic.dscp()[48] == 6)
        unload_labnic()
        self.daemon.wait_for_metric(0, "roced_ports")
