"""What a user's query says, as DuckDB's own parser reads it. DuckDB is imported only where there is a query."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import duckdb

Node = dict[str, Any]
_LISTS = ("COMPARE_IN", "COMPARE_NOT_IN")
_NO_VARIABLE = "\x01"  # what matches this matches by exclusion, as `<>` and `not like` do


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@cache
def _parser() -> "duckdb.DuckDBPyConnection":
    import duckdb

    closed = ("enable_external_access", "autoinstall_known_extensions", "autoload_known_extensions")
    return duckdb.connect(config={**dict.fromkeys(closed, False), "threads": 1, "memory_limit": "200MB"})


def _answer(sql: str) -> list[Any]:
    with _parser().cursor() as cursor:
        return [row[0] for row in cursor.execute(sql).fetchall()]


def tokens(sql: str) -> list[tuple[str, str]]:
    """Each token's kind and text."""
    if not sql.strip():
        return []
    import duckdb

    text = sql.encode()
    found = duckdb.tokenize(sql)
    ends = [start for start, _ in found[1:]] + [len(text)]
    return [(kind.name, text[start:end].decode().strip()) for (start, kind), end in zip(found, ends, strict=False)]


def words_of(sql: str) -> set[str]:
    """Its names, keywords and strings, in lower case and without their quotes."""
    return {text.strip("'\"").lower() for kind, text in tokens(sql) if kind != "comment"}


def tree(sql: str) -> Node:
    """Empty for what is no plain query. Binding explains that."""
    parsed = json.loads(_answer(f"select json_serialize_sql({literal(sql)}, skip_null := true)")[0])
    return {} if parsed["error"] or not parsed["statements"] else parsed["statements"][0]["node"]


def as_sql(node: Node) -> str:
    statement = json.dumps({"error": False, "statements": [{"node": node}]})
    return str(_answer(f"select json_deserialize_sql({literal(statement)})")[0])


def children(node: Node) -> Iterator[Node]:
    for value in node.values():
        yield from (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict))


def nodes(node: Node, within_subqueries: bool = True) -> Iterator[Node]:
    """Itself, and all below it."""
    left = [node]
    while left:
        yield (each := left.pop())
        if within_subqueries or each.get("type") != "SUBQUERY":
            left += children(each)


def columns_in(node: Node, within_subqueries: bool = True) -> list[list[str]]:
    """Each reference to a column, as its parts in lower case."""
    found = (each for each in nodes(node, within_subqueries) if each.get("class") == "COLUMN_REF")
    return [[part.lower() for part in each["column_names"]] for each in found]


def _strings(node: Node) -> list[str]:
    literals = (each.get("literal", {}) for each in nodes(node) if each.get("class") == "CONSTANT")
    return [each.get("text", "") for each in literals if each.get("kind") == "STRING"]


def _results(expression: Node) -> list[Node]:
    if expression.get("class") != "CASE":
        return [expression]
    branches = [*(check["then_expr"] for check in expression["case_checks"]), expression["else_expr"]]
    return [each for branch in branches for each in _results(branch)]


def words_given(sql: str, column: str) -> list[str] | None:
    """All the words that a query's column can hold, if it spells them out. None where they come from elsewhere."""
    named = [each for each in tree(sql).get("select_list", []) if each.get("alias", "").lower() == column]
    results = [each for expression in named for each in _results(expression)]
    if not results or any(each.get("class") != "CONSTANT" for each in results):
        return None
    return [word for each in results for word in _strings(each)]


def _one_for_each_item(test: Node) -> list[Node]:
    """So that a misspelt name shows, though the others in its list are right."""
    if test.get("type") in _LISTS:
        return [test | {"children": [test["children"][0], item]} for item in test["children"][1:]]
    first, *others = test.get("arguments") or [{"expression": {}}]
    if (listed := first["expression"]).get("function_name") == "list_value":
        lists = (listed | {"arguments": [item]} for item in listed.get("arguments", []))
        return [test | {"arguments": [first | {"expression": each}, *others]} for each in lists]
    return [test]


def _matches(test: Node, names: Sequence[str]) -> list[str] | None:
    """The names that an expression of `variable` alone singles out. None if it is no condition."""
    import duckdb

    listed = ", ".join(map(literal, [_NO_VARIABLE, *names]))
    query = tree(f"select 1 from (select unnest([{listed}]) as variable)")
    query["select_list"] = [json.loads(json.dumps(test))]
    for each in nodes(query["select_list"][0]):
        if each.get("class") == "COLUMN_REF":
            each["column_names"] = ["variable"]
    try:
        of_any_other, *verdicts = _answer(as_sql(query))
    except (duckdb.Error, ValueError):
        return None
    if len(verdicts) != len(names) or not isinstance(of_any_other, bool):
        return None
    return [name for name, verdict in zip(names, verdicts, strict=True) if verdict != of_any_other]


def _tests_of_variable(node: Node, names: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Of each smallest condition on `variable`: its text, and the names that it singles out."""
    columns = {parts[-1] for parts in columns_in(node)}
    if "variable" not in columns:
        return []
    if found := [test for child in children(node) for test in _tests_of_variable(child, names)]:
        return found
    if columns != {"variable"} or "class" not in node or not any(map(str.isalpha, "".join(_strings(node)))):
        return []
    tried = ((_strings(test), _matches(test, names)) for test in _one_for_each_item(node))
    return [(texts[-1], matched) for texts, matched in tried if texts and matched is not None]


def unknown_variables(sql: str, known: Sequence[str]) -> list[str]:
    """The names and patterns that it tests `variable` against, and that fit no variable."""
    return [text for text, matched in _tests_of_variable(tree(sql), known) if not matched]


def variables_in(sql: str, variables: Collection[str], others: Collection[str] = ()) -> list[str]:
    """The variables that a query reads from `events` or `hourly`. A pattern that fits none may fit `others`."""
    parsed = tree(sql)
    named = set[str]()
    known = list(dict.fromkeys([*variables, *others]))
    for _, matched in _tests_of_variable(parsed, known):
        named.update([name for name in matched if name in variables] or matched)
    words = words_of(sql)
    if "variable" in words:  # as in a pivot, or a join with a list of names
        named.update(set(_strings(parsed)).intersection(known))
    if "hourly" in words:
        named.update(parts[-1] for parts in columns_in(parsed) if parts[-1] in variables)
    return sorted(named)
