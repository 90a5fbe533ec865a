"""PULSE A.4.2: the abnormal findings, a summary of them, and a prediction from the summary alone."""

from icubench.llm.parsing import TEXT, record
from icubench.solvers.solving import Answer, Question, Roles, predict


async def solve(question: Question, roles: Roles) -> Answer:
    system = question.render("summary/analyst")
    findings = question.render("summary/findings")
    question.trace |= await roles.local.ask("summary", system, findings, record(summary=TEXT))
    return await predict(question, roles.local, question.render("summary/final", summary=question.trace["summary"]))
