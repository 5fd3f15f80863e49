"""Disables each guard in turn, and fails unless a directed test then does. Arguments choose guards by name.

A copy of the source gets a switch around every guard, so that one build serves all of them. A first run shows in which
tests each guard acts, and only those are run without it.
"""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from mutants.guards import GUARDS

COPY = Path("build/mutants/source").resolve()
BUILD = COPY.parent / "build"
PROGRAMS = ("unit-tests", "sim-tests")
SWITCH = """#include <cstdio>
#include <cstdlib>
inline bool is_disabled(int guard) {
  static const int chosen = std::atoi(std::getenv("ROCED_MUTANT"));
  return guard == chosen;
}
template <int guard, bool disabled>
bool watched(bool condition) {
  if (condition != disabled)
    [[maybe_unused]] static const int told_once = std::fprintf(stderr, "[guard %d acts]\\n", guard);
  return condition;
}
"""


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    program: str
    test: str
    passed: bool
    acting_guards: frozenset[int]


def with_switches(file: str, source: str) -> str:
    places = [(guard.find(source), number, guard) for number, guard in enumerate(GUARDS) if guard.file == file]
    for (start, end), number, guard in sorted(places, reverse=True):
        disabled = str(guard.disabled).lower()
        switched = f"(is_disabled({number}) ? {disabled} : watched<{number}, {disabled}>(bool({source[start:end]})))"
        source = source[:start] + switched + source[end:]
    return source


def write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def build() -> None:
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], text=True).splitlines()
    files = {file for file in listed if Path(file).is_file()}
    guarded = {guard.file for guard in GUARDS}
    for old in COPY.rglob("*"):
        if old.is_file() and str(old.relative_to(COPY)) not in files:
            old.unlink()
    for file in files:
        content = Path(file).read_bytes()
        write_if_changed(COPY / file, with_switches(file, content.decode()).encode() if file in guarded else content)
    header = COPY.parent / "switch.h"
    write_if_changed(header, SWITCH.encode())
    subprocess.check_call(["cmake", "--preset", "release", "-B", BUILD, "-DROCED_WERROR=OFF",
                           f"-DCMAKE_CXX_FLAGS_RELEASE=-O1 -include {header}"], cwd=COPY)
    subprocess.check_call(["cmake", "--build", BUILD, "-j1", "--target", *PROGRAMS])


def run_test(program: str, test: str, mutant: int = -1) -> Run:
    start = time.monotonic()
    result = subprocess.run([BUILD / "bin" / program, f"--gtest_filter={test}"], timeout=600, capture_output=True,
                            env={**os.environ, "ROCED_MUTANT": str(mutant)})
    acting = frozenset(map(int, re.findall(rb"\[guard (\d+) acts\]", result.stderr)))
    return Run(time.monotonic() - start, program, test, result.returncode == 0, acting)


def directed_tests(program: str) -> list[str]:
    listing = COPY.parent / "tests.json"
    subprocess.check_output([BUILD / "bin" / program, "--gtest_list_tests", "--gtest_filter=-Soak.*",
                             f"--gtest_output=json:{listing}"], env={**os.environ, "ROCED_MUTANT": "-1"})
    return [f"{suite['name']}.{test['name']}"
            for suite in json.loads(listing.read_text())["testsuites"] for test in suite["testsuite"]]


def first_failure(mutant: int, quickest_first: list[Run]) -> str | None:
    return next((run.test for run in quickest_first
                 if mutant in run.acting_guards and not run_test(run.program, run.test, mutant).passed), None)


def main() -> int:
    if unknown := set(sys.argv[1:]) - {guard.name for guard in GUARDS}:
        sys.exit(f"no guard is called {', '.join(unknown)}")
    build()
    runs = sorted(run_test(program, test) for program in PROGRAMS for test in directed_tests(program))
    if failures := [run.test for run in runs if not run.passed]:
        sys.exit(f"with every guard in place, these fail: {', '.join(failures)}")
    survivors = 0
    for number, guard in enumerate(GUARDS):
        if guard.name in sys.argv[1:] or not sys.argv[1:]:
            failure = first_failure(number, runs)
            survivors += failure is None
            print(f"{guard.name}: {failure or 'NO TEST FAILS'}", flush=True)
    return 1 if survivors else 0


sys.exit(main())
