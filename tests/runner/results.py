"""Counts the tests in a suite's output."""

import re
from collections import Counter


def count(output: str, succeeded: bool) -> Counter[str]:
    """Reads GoogleTest's and unittest's reports. A suite with neither counts as one check."""
    counts: Counter[str] = Counter()
    for word, outcome in (("      OK", "passed"), (" FAILED ", "failed"), (" SKIPPED", "skipped")):
        counts[outcome] += len(re.findall(rf"^\[ {word} \] .*\(\d+ ms\)$", output, re.MULTILINE))
    for ran, verdict in re.findall(r"^Ran (\d+) tests? in .*\n\n((?:OK|FAILED).*)", output, re.MULTILINE):
        numbers = {name: int(number) for name, number in re.findall(r"(\w+)=(\d+)", verdict)}
        failed, skipped = numbers.get("failures", 0) + numbers.get("errors", 0), numbers.get("skipped", 0)
        counts.update(passed=max(int(ran) - failed - skipped, 0), failed=failed, skipped=skipped)
    if not succeeded:
        counts["failed"] = max(counts["failed"], 1)
    elif counts.total() == 0:
        counts["passed"] = 1
    return counts


def describe(counts: Counter[str]) -> str:
    text = f"{counts['passed']} passed, {counts['failed']} failed"
    return text + (f", {counts['skipped']} skipped" if counts["skipped"] else "")


def skips(output: str) -> list[str]:
    return re.findall(r"^.* \.\.\. skipped .*$|^\[  SKIPPED \] .*\(\d+ ms\)$", output, re.MULTILINE)
