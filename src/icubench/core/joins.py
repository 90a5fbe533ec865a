"""How many pairs of rows a query compares in a join that has no equality, going by DuckDB's plan for it."""

import math
from typing import Any

Step = dict[str, Any]
_OF_ALL_PAIRS = ("CROSS_PRODUCT", "NESTED_LOOP_JOIN", "BLOCKWISE_NL_JOIN", "PIECEWISE_MERGE_JOIN", "IE_JOIN")
_SHRINKING = ("GROUP_BY", "AGGREGATE", "LIMIT", "TOP_N", "CTE", "DELIM", "WINDOW")


def _steps(step: Step) -> list[Step]:
    return [step, *(each for child in step["children"] for each in _steps(child))]


def _rows(step: Step) -> int:
    """Its estimate is far too high after a step that may leave a few rows of many, so that counts as one."""
    if any(word in each["name"] for each in _steps(step) for word in _SHRINKING):
        return 1
    if estimate := step.get("extra_info", {}).get("Estimated Cardinality"):
        return int(estimate)
    below = [_rows(child) for child in step["children"]]
    return math.prod(below) if step["name"] in _OF_ALL_PAIRS else sum(below)


def most_pairs(plan: list[Step]) -> int:
    joins = [step for root in plan for step in _steps(root) if step["name"] in _OF_ALL_PAIRS]
    return max((math.prod(map(_rows, join["children"])) for join in joins), default=0)
