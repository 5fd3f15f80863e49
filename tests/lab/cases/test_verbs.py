"""rocectl's verbs that need a kernel."""

import json
import shutil

from harness.commands import ROCECTL, ROCED, run, sh, wait_for
from harness.scrape import Scrape
from lab.guest_case import GuestCase, enforcing, load_labnic


class VerbsTest(GuestCase):
    def alone(self, *arguments: str, status: int = 0) -> str:
        return self.daemon.ctl("--config", self.daemon.config, *arguments, status=status)

    def test_plan_apply_and_rollback_with_no_daemon(self) -> None:
        nic, = load_labnic("ofed")
        before = [nic.dcb(what) for what in ("pfc", "app")], nic.mtu(), nic.default_tos()
        self.daemon.write_config(enforcing())
        self.assertIn("mtu [disruptive]", self.alone("plan", status=1))
        self.assertEqual(nic.writes(), 0)
        self.alone("apply")
        self.assertEqual((nic.mtu(), nic.pfc()), (4200, [3]))
        self.assertIn("No changes.", self.alone("plan"))
        nic.set("ecn_errno", 5)
        self.assertIn("unreadable", self.alone("plan", status=2))
        nic.set("ecn_errno", 0)
        self.alone("rollback", "--allow-disruptive")
        self.assertEqual(([nic.dcb(what) for what in ("pfc", "app")], nic.mtu(), nic.default_tos()), before)

        writes = nic.writes()
        self.daemon.start()
        self.daemon.wait_for_reads("settings", 2)
        self.assertIn("rolled back", self.daemon.ctl("status", status=1))
        self.assertEqual(nic.writes(), writes)
        self.daemon.ctl("thaw")
        wait_for("the repair", lambda: nic.pfc() == [3])

    def test_an_adopted_port_has_an_empty_plan(self) -> None:
        nics = load_labnic("mlx5", "ofed", "bnxt", "ice")
        # ethtool can fail on a write that changes nothing.
        sh("""for nic in lab0 lab1 lab2 lab3; do
                ip link set $nic mtu 9000; ethtool -A $nic rx off tx off || true
                dcb ets set dev $nic tc-tsa 0:ets 1:ets 2:strict 3:strict 4:strict 5:strict 6:strict 7:strict \
                  tc-bw all:0 0:30 1:70 prio-tc all:0 5:1
                dcb pfc set dev $nic prio-pfc 5:on
              done; dcb app add dev lab0 dscp-prio 40:5""")
        for nic in nics:
            self.assertEqual(nic.pfc(), [5])
            adopted = self.file("adopted.yaml", run(ROCECTL, "adopt", nic.name).stdout)
            self.assertIn("priorities: [5]", adopted.read_text())
            self.assertIn("No changes.", self.daemon.ctl("--config", adopted, "plan", nic.name))

    def test_an_unprivileged_user_can_look_and_change_nothing(self) -> None:
        nic, = load_labnic("mlx5")
        # The only drift is one that the daemon may not repair, so any write would be this user's.
        self.daemon.write_config(enforcing())
        self.alone("apply")
        sh(f"ip link set {nic.name} mtu 1500")
        writes = nic.writes()
        self.start(enforcing(rule="mode: enforce, disruptive: never"))
        self.daemon.wait_for_reads("settings", 2)
        self.directory.chmod(0o755)
        rocectl = shutil.copy(ROCECTL, self.directory)
        for verb in (("apply", "--allow-disruptive"), ("rollback",), ("freeze",), ("thaw",)):
            refusal = run(rocectl, "--socket", self.daemon.socket, *verb, user=65534, status=2)
            self.assertIn("needs root", refusal.stderr)
        self.assertIn("drifted", run(rocectl, "--socket", self.daemon.socket, "status", user=65534,
                                     status=1).stdout)
        self.assertEqual((nic.writes(), self.daemon.journal("freeze")), (writes, []))
        self.daemon.stop()
        alone = run(rocectl, "--config", self.daemon.config, "why", "--for", "1s", user=65534, status=1)
        self.assertRegex(alone.stdout, r"In doubt: .*ecn.cnp_dscp")

    def test_the_doctor_agrees_with_ibv_devinfo_and_finds_what_is_wrong(self) -> None:
        nic, _ = load_labnic("mlx5", "mlx5+nordma")
        self.add_soft_roce(mtu=4100)
        self.daemon.write_config(enforcing() + "doctor: {ports: 8, min_firmware: {mlx5_core: '99.1'}, "
                                               "sysctls: {net.ipv4.tcp_ecn: 1}}")
        report = self.daemon.ctl_json("--config", self.daemon.config, "doctor", "--optics", status=1)
        found = {(check["check"], check["subject"]): check for check in report["checks"]}
        failed = {name for (name, _), check in found.items() if check["result"] == "fail"}
        self.assertLessEqual({"port_count", "firmware", "sysctl", "profile"}, failed)
        self.assertTrue(all(check["remedy"] for check in found.values() if check["result"] == "fail"))
        devinfo = sh("ibv_devinfo -v -d rxe0")
        self.assertRegex(devinfo, r"active_mtu:\s+2048")
        self.assertIn("2048", found["roce_mtu", "soft0"]["message"])
        self.assertRegex(devinfo, r"GID\[  1\]:\s+::ffff:198.51.100.1, RoCE v2")
        self.assertRegex(found["gid", "soft0"]["message"], r"198.51.100.1 .*\b1\b")
        self.assertIn("Remedy:", self.alone("doctor", status=1))
        self.assertEqual(nic.writes(), 0)

    def test_a_bundle_holds_a_sysfs_that_can_be_read_again(self) -> None:
        nic, = load_labnic("ofed")
        nic.set("hw/np_cnp_sent", 41)
        key = "|\n  -----BEGIN PRIVATE KEY-----\n  c2VjcmV0\n  -----END PRIVATE KEY-----\n"
        (self.directory / "site.yaml").write_text(f"x-site: {key}")
        self.settle(enforcing() + f"include: [{self.directory}/site.yaml]\nx-key: {key}")
        self.alone("bundle", "-o", f"{self.directory}/bundle.tar.gz")
        sh(f"cd {self.directory}; tar xzf bundle.tar.gz")
        bundle, = self.directory.glob("roced-bundle-*")
        for name, own_key in (("config.yaml", "x-key"), ("included/001-site.yaml", "x-site")):
            self.assertIn(own_key, (bundle / name).read_text())
            self.assertNotIn("c2VjcmV0", (bundle / name).read_text())
        self.assertIn("write_intent", (bundle / "state/journal.jsonl").read_text())
        self.assertTrue(json.loads((bundle / "doctor.json").read_text())["checks"])
        scrape = Scrape(run(ROCED, "--once", "--sysfs-root", bundle / "sys").stdout)
        self.assertEqual(scrape.value("roce_cnp_sent_total", netdev="lab0", device="labnic_0"), 41)
