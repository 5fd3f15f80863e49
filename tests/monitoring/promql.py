"""Finds the metric names in a PromQL expression."""

import re

_KEYWORDS = {"and", "or", "unless", "bool", "offset", "group_left", "group_right"}
_NOT_NAMES = (
    r'"(?:[^"\\]|\\.)*"',
    r"\{[^}]*\}|\[[^\]]*\]",
    r"\b(?:by|without|on|ignoring)\s*\([^)]*\)",
    r"\bgroup_(?:left|right)\s*\([\w\s,]*\)",
)


def metric_names(expr: str) -> set[str]:
    for pattern in _NOT_NAMES:
        expr = re.sub(pattern, " ", expr)
    return set(re.findall(r"(?<![\w:.])[A-Za-z_][\w:]*+(?!\s*\()", expr)) - _KEYWORDS
