"""What the packaged playbook refuses. The guide to changing a fleet runs the rest of it."""

import tempfile
import unittest
from pathlib import Path

from harness.commands import BIN, ROOT, run

INSTALLED = "include: [conf.d/*.yaml]\n"


class PlaybookTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.installed = self.folder / "roced.yaml"
        self.installed.write_text(INSTALLED)
        (self.folder / "conf.d").mkdir()
        (self.folder / "conf.d/storage.yaml").write_text("ports: [{match: {netdev: ens9}, disruptive: manual}]\n")

    def ship(self, text: str) -> str:
        """With no agent to wait for, the play ends at the reload at the latest."""
        (self.folder / "new.yaml").write_text(text)
        settings = (f"roced_file=new.yaml roced_path={self.installed} roced_become=false roced_reload=false "
                    "ansible_python_interpreter=/usr/bin/python3")
        return run("ansible-playbook", "-i", "node,", "-c", "local", "-e", settings,
                   ROOT / "packaging/ansible/roll-out.yml", status=2, cwd=self.folder, input="",
                   env={"PATH": f"{BIN}:/usr/bin:/bin", "HOME": str(self.folder), "LC_ALL": "C.UTF-8"}).stdout

    def test_a_file_that_would_drop_the_rules_in_conf_d_is_not_copied(self) -> None:
        for text in (f"# {INSTALLED}lldp: true\n", "include: [site/*.yaml]\n"):
            with self.subTest(text):
                self.assertIn("conf.d/storage.yaml would not apply", self.ship(text))
                self.assertEqual(self.installed.read_text(), INSTALLED)

    def test_one_that_includes_them_is_however_it_was_saved(self) -> None:
        output = self.ship("\ufeffInclude: [conf.d/*.yaml]\r\nlldp: true\r\n")
        self.assertIn("lldp", self.installed.read_text(), output)
