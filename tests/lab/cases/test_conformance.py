"""The suite that holds the simulator to the drivers' rules, here against the lab's driver."""

from harness.commands import BIN, run
from lab.guest_case import GuestCase, load_labnic


class ConformanceTest(GuestCase):
    def test_the_driver_and_the_simulator_agree(self) -> None:
        load_labnic("generic", "mlx5", "ofed", "bnxt", "ice")
        report = run(BIN / "conformance-tests").stdout
        self.assertIn("[       OK ] Lab/Differential", report)
        self.assertNotIn("SKIPPED", report)
