"""A method of kind `prompt`: one template, one call. PULSE's five prompts (A.12) are such."""

from icubench.config.llm_catalog import DEFAULT_SYSTEM_MESSAGE
from icubench.llm.messages import InvalidAnswer
from icubench.llm.parsing import NUMBER, TEXT, record
from icubench.solvers.solving import Answer, NumberAnswer, Question, Roles, predict


async def solve(
    question: Question,
    roles: Roles,
    name: str,
    system_message: int = DEFAULT_SYSTEM_MESSAGE,
    explain_first: bool = False,
) -> Answer:
    prompt = question.render(name, examples=question.examples, opinion=question.opinion)
    return await predict(question, roles.local, prompt, system_message, explain_first)


async def ask_for_number(question: Question, roles: Roles, name: str) -> NumberAnswer:
    system, prompt = (question.render(each, examples=question.examples) for each in ("number/system", name))
    schema = record(estimate=NUMBER, low=NUMBER, high=NUMBER, explanation=TEXT)
    reply = await roles.local.ask("prediction", system, prompt, schema)
    if not reply["low"] <= reply["estimate"] <= reply["high"]:
        raise InvalidAnswer("out_of_range")
    return NumberAnswer(float(reply["estimate"]), float(reply["low"]), float(reply["high"]), reply["explanation"])
