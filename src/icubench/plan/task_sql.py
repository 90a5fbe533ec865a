"""A task's SQL, bound against views without rows, so that most faults show before any job runs."""

from icubench.config.tasks import TaskSpec
from icubench.config.variables import VARIABLES
from icubench.core import sql
from icubench.core.errors import InputError
from icubench.plan import binding

_GIVES = (
    *(("onset", "minute", "a number"), ("label", "label", "true or false")),
    *(("rows", "hour", "a number"), ("rows", "label", "true or false")),
)


def check(task: TaskSpec, origin: str) -> None:
    if not task.tables:  # a table of the user's may have a `variable` of its own
        for text in task.sql:
            binding.require_known_variables(text, origin)
    for text in task.cohort_sql:
        binding.columns(text, f"{origin}, 'where'", VARIABLES, task.tables, task.sql)
    for key, column, in_words in _GIVES:
        where = f"{origin}, '{key}'"
        text = getattr(task, key)
        if not (text and (given := binding.columns(text, where, VARIABLES, task.tables, task.sql))):
            continue
        if not {"stay_id", column} <= given.keys():
            raise InputError(f"{where} gives {', '.join(given)}. Name two of its columns stay_id and {column}.")
        if not (sql.is_number(given[column]) or (column, given[column]) == ("label", "BOOLEAN")):
            raise InputError(f"{where}: {column} is of type {given[column]}. Make it {in_words}.")
