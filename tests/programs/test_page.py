"""The node's page, in headless Chromium."""

import os
import re

from harness.case import ProgramCase
from harness.commands import run, wait_for

QUIET = ("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--no-proxy-server")


class PageTest(ProgramCase):
    def render(self, fragment: str = "") -> str:
        sandbox = ("--no-sandbox",) if os.getuid() == 0 else ()
        page = run("chromium", "--headless", *QUIET, *sandbox, f"--user-data-dir={self.directory}/chromium",
                   "--virtual-time-budget=1500", "--dump-dom",
                   f"http://127.0.0.1:{self.daemon.address[1]}/#{fragment}").stdout
        return page.partition("<body>")[2].partition("<script")[0]

    def test_a_storm_with_its_plots_events_and_incident(self) -> None:
        self.daemon.simulate("pfc-storm", "--fault-after", "3s")
        self.daemon.ctl("freeze", "ens2np0", "--reason", "<img src=x>")
        wait_for("an incident", lambda: len(self.daemon.api("incidents")["incidents"]))
        incident = self.daemon.api("incidents")["incidents"][0]
        page = self.render()
        self.assertEqual(len(re.findall(r">ens\dnp0</button>", page)), 8)
        for text in ('class="badge bad">pfc_storm_source', "condition raised", "simulated",
                     "ens1np0, up to the last 10 minutes", "&lt;img src=x&gt;"):
            self.assertIn(text, page)
        self.assertNotIn("<img", page)
        recording = self.render(f"incident={incident}")
        self.assertRegex(recording, r"ens1np0, \w+ at \d\d:")
        for shown in (page, recording):
            self.assertEqual(len(re.findall(r'<path class="\w+" d="M[\d. ]+(?:L[\d. ]+){5,}"', shown)), 6)
            self.assertNotIn("out of date", shown)

    def test_a_node_with_no_port(self) -> None:
        self.daemon.start("--sysfs-root", self.directory)
        self.assertIn("no RDMA ports", self.render())
