"""Reads the queries out of the dashboards, and fills in their variables as Grafana would."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from monitoring import shipped


@dataclass(frozen=True)
class Query:
    dashboard: str
    title: str
    expr: str
    instant: bool

    def filled(self, variables: dict[str, str]) -> str:
        values = {"__rate_interval": "1m", "__range": "1h", **variables}
        return re.sub(r"\$(\w+)", lambda match: values[match[1]], self.expr)


def queries() -> Iterator[Query]:
    """Those of panels, annotations and variables."""
    for path in sorted(shipped.DASHBOARDS.glob("*.json")):
        dashboard = json.loads(path.read_text())
        for panel in dashboard["panels"]:
            for target in panel.get("targets", []):
                yield Query(path.stem, panel["title"], target["expr"], target.get("instant", False))
        for annotation in dashboard["annotations"]["list"]:
            yield Query(path.stem, f"annotation {annotation['name']}", annotation["expr"], False)
        for variable in dashboard["templating"]["list"]:
            if variable["type"] == "query":
                selector, _, label = variable["query"].removeprefix("label_values(")[:-1].rpartition(", ")
                values = f'{selector} unless on ({label}) vector(1)'  # only series that have the label
                yield Query(path.stem, f"variable {variable['name']}", values, True)
