"""Prometheus's text format, parsed on demand: a guest is too slow to parse every line."""

import re


class Scrape:
    def __init__(self, text: str) -> None:
        self.text = text

    def series(self, name: str, /, **wanted: str) -> list[tuple[dict[str, str], float]]:
        found = []
        for labels, value in re.findall(rf"\n{name}(\{{.*\}})? (\S+)(?=\n)", self.text):
            if all(f'{label}="{text}"' in labels for label, text in wanted.items()):
                found.append((dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value)))
        return found

    def value(self, name: str, /, **wanted: str) -> float | None:
        """The sum of the matching series, or None if there is none."""
        found = self.series(name, **wanted)
        return sum(value for _, value in found) if found else None

    def labels(self, name: str, label: str, /, **wanted: str) -> list[str]:
        """That label of each matching series that is not 0."""
        return sorted(labels[label] for labels, value in self.series(name, **wanted) if value)

    def count(self) -> int:
        return sum(not line.startswith("#") for line in self.text.splitlines())
