"""A task's SQL, bound against views without rows, so that most faults show before any job runs."""

from icubench.config.tasks import TaskSpec
from icubench.config.variables import VARIABLES
from icubench.core import queries, sql
from icubench.core.errors import InputError, nearest
from icubench.plan import binding

_GIVES = (
    ("onset", "minute"),
    ("label", "label"),
    ("rows", "hour"),
    ("rows", "label"),
    ("events", "minute"),
    ("events", "event"),
)


def _require_type(task: TaskSpec, where: str, column: str, kind: str) -> None:
    if column == "event":
        if not kind.startswith(("VARCHAR", "ENUM")):
            raise InputError(f"{where}: event is of type {kind}. Make it a word, such as '{task.event}', or null.")
    elif column == "label" and task.type == "binary":
        if not (sql.is_number(kind) or kind == "BOOLEAN"):
            raise InputError(f"{where}: label is of type {kind}. Make it true or false.")
    elif not sql.is_number(kind):
        other = ", or remove 'type: number'" if (column, kind) == ("label", "BOOLEAN") else ""
        raise InputError(f"{where}: {column} is of type {kind}. Make it a number{other}.")


def check(task: TaskSpec, origin: str) -> None:
    if not task.tables:  # a table of the user's may have a `variable` of its own
        for text in task.sql:
            binding.require_known_variables(text, origin)
    for text in task.cohort_sql:
        binding.columns(text, f"{origin}, 'where'", VARIABLES, task.tables, task.sql)
    for key, column in _GIVES:
        where = f"{origin}, '{key}'"
        text = getattr(task, key)
        if not (text and (given := binding.columns(text, where, VARIABLES, task.tables, task.sql))):
            continue
        if not {"stay_id", column} <= given.keys():
            raise InputError(f"{where} gives {', '.join(given)}. Name two of its columns stay_id and {column}.")
        _require_type(task, where, column, given[column])
    if task.events and (words := queries.words_given(task.events, "event")) and task.event not in words:
        raise InputError(f"{origin}, 'event': 'events' never gives '{task.event}'. {nearest(str(task.event), words)}")
