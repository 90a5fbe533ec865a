"""A subquery's column that its own table lacks. SQL then takes the outer table's, and the condition holds for all."""

from collections.abc import Callable, Iterator

from icubench.core import queries
from icubench.core.queries import Node

ColumnsOf = Callable[[str], list[str] | None]  # of a query; None if it cannot stand alone


def _nested(node: Node, withs: list[Node], depth: int = 0) -> Iterator[tuple[Node, list[Node]]]:
    """Each select inside a subquery, with the entries of `with` that it can see."""
    own = node.get("cte_map", {}).get("map", [])
    for place, entry in enumerate(own):
        yield from _nested(entry, [*withs, *own[:place]], depth)
    withs = [*withs, *own]
    if depth and node.get("type") == "SELECT_NODE" and node["from_table"]["type"] != "EMPTY":
        yield node, withs
    for child in queries.children({key: value for key, value in node.items() if key != "cte_map"}):
        yield from _nested(child, withs, depth + (node.get("type") == "SUBQUERY"))


def _own_names(select: Node, columns: list[str]) -> set[str]:
    """Its tables' columns, and all else that a name inside it may stand for."""
    names = {name.lower() for name in columns}
    for each in queries.nodes(select, within_subqueries=False):
        names.add((each.get("alias") or each.get("table_name") or "").lower())
        if each.get("class") == "LAMBDA":
            names.update(parts[0] for parts in queries.columns_in(each["lhs"]))
    return names


def _suspects(select: Node) -> Iterator[list[list[str]]]:
    """The columns of each thing that it selects, and of each comparison of one column with another."""
    for item in select["select_list"]:
        if not any(each.get("function_name") == "count_star" for each in queries.nodes(item)):
            yield queries.columns_in(item, within_subqueries=False)
    for each in queries.nodes(select.get("where_clause", {}), within_subqueries=False):
        if each.get("class") == "COMPARISON":
            left, right = (queries.columns_in(each[side], within_subqueries=False) for side in ("left", "right"))
            if left and right:
                yield left + right


def outer_only(sql: str, columns_of: ColumnsOf) -> tuple[str, list[str]] | None:
    """The first such column, and the columns that the subquery's table does have."""
    for select, withs in _nested(queries.tree(sql), []):
        innermost = {entry["key"]: entry for entry in withs}
        probe = queries.tree("from t") | {"from_table": select["from_table"], "cte_map": {"map": [*innermost.values()]}}
        if (columns := columns_of(queries.as_sql(probe))) is None:
            continue
        own = _own_names(select, columns)
        for named in _suspects(select):
            if named and not any(parts[0] in own for parts in named):
                return ".".join(named[-1] if len(named[-1]) == 1 else named[0]), columns
    return None
