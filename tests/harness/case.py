"""The base of tests that run the programs."""

import tempfile
import unittest
from pathlib import Path

from harness.daemon import Daemon


class ProgramCase(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.directory = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="roced")))
        self.daemon = Daemon(self.directory)
        self.addCleanup(self.daemon.stop)

    def file(self, name: str, content: str | bytes) -> Path:
        path = self.directory / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
