"""The image and the chart's pod under a real kubelet, with AppArmor on."""

from pathlib import Path

from harness.commands import run, sh, wait_for
from harness.daemon import fetch
from harness.scrape import Scrape
from lab.guest_case import GuestCase, enforcing, load_labnic
from lab.kubelet import UNDER_SYSTEMD, running_kubelet, start_pod, stop_pod

CONFIG = Path("/etc/roced/roced.yaml")
BASE = "listen: ':14791'\nread_timeout: 30s\nread_budget: 50%\nidle: {for: 2s}\nrollout_spread: 0s\n"


def scrape() -> Scrape:
    try:
        return Scrape(fetch(("127.0.0.1", 14791), "/metrics")[1])
    except (OSError, IndexError):
        return Scrape("")


def apparmor_profile() -> str:
    return sh("cat /proc/$(pidof roced)/attr/current")


def replace_pod(old: str, new: str) -> None:
    stop_pod(old)
    wait_for("the agent to stop", lambda: run("pidof", "roced", status=None).returncode, 300)
    start_pod(new)
    wait_for("the next agent", lambda: scrape().series("roce_config_state"), 300)


class KubeletTest(GuestCase):
    """One test, since a kubelet takes minutes to start."""

    def test_the_pod_observes_and_then_repairs(self) -> None:
        self.nic, = load_labnic("mlx5")
        self.add_soft_roce()
        CONFIG.parent.mkdir(exist_ok=True)
        CONFIG.write_text(enforcing(base=BASE))
        with running_kubelet():
            # The cgroup driver makes no difference to AppArmor, so each run takes one manifest that observes, and one
            # way of lifting it.
            if UNDER_SYSTEMD:
                self.observe_and_name_a_pod("roced")
                replace_pod("roced", "annotated")
            else:
                self.observe_and_name_a_pod("observing")
                self.be_denied()
                replace_pod("confined", "repairing")
            self.repair_and_reload()

    def observe_and_name_a_pod(self, observer: str) -> None:
        start_pod(observer)
        start_pod("job")
        found = wait_for("the job's pod", lambda: scrape().series("roce_workload_info", pod="train-node1"), 300)
        self.assertEqual([(labels["kind"], labels["workload"], labels["namespace"]) for labels, _ in found],
                         [("pod", "team-a/train-node1", "team-a")])
        self.assertIn("kubepods", sh("cat /proc/$(pidof roced)/cgroup"))
        wait_for("drift", lambda: scrape().value("roce_config_drift", setting="pfc.priorities"))
        self.assertIn("(enforce)", apparmor_profile())
        self.assertEqual(self.nic.writes(), 0)

    def be_denied(self) -> None:
        replace_pod("observing", "confined")
        wait_for("the cause to be named", lambda: "AppArmor" in fetch(("127.0.0.1", 14791), "/api/status")[1])
        self.assertEqual(self.nic.pfc(), [])

    def repair_and_reload(self) -> None:
        self.assertIn("unconfined", apparmor_profile())
        cnp_dscp = self.nic.cc_params / "np_cnp_dscp"
        wait_for("the repair", lambda: self.nic.pfc() == [3] and self.nic.default_tos() == 106, 300)
        agent = sh("pidof roced")
        CONFIG.write_text(enforcing(base=BASE).replace("cnp_dscp: 48", "cnp_dscp: 40"))
        wait_for("the changed profile", lambda: int(cnp_dscp.read_text(), 0) == 40, 300)
        self.assertEqual(sh("pidof roced"), agent)
