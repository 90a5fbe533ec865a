"""A prompt says what happened to the patient, and asks the question that the label answers."""

import random
import re
from pathlib import Path

import polars as pl
import pytest

from icubench.config.variables import HOURLY
from icubench.core.errors import InputError
from icubench.inputs.arrays import write_arrays
from icubench.inputs.background import read_cases, urine_rates
from icubench.inputs.cohort import Cohort
from icubench.solvers import checker
from icubench.solvers.chart import percent
from icubench.solvers.solving import Opinion
from icubench.solvers.templates import Templates
from icubench.solvers.work import Work
from tests.llm.scripted import Scripted, full_case, solve

SHOWING = ["zero_shot", "few_shot", "aggregation", "likelihood", "summary", "collaborative"]
IN_WORDS = ["likelihood", "summary", "collaborative"]


def stay(hour, window=6, corrected=True, weight=80.0, baseline=(None, None), **values):
    """The case at `hour` of a stay of 60 hours, read from its files. `values` are {hour: value}."""
    folder = Path("one")
    folder.mkdir(exist_ok=True)
    columns = {name: pl.Series([values.get(name, {}).get(at) for at in range(60)], dtype=pl.Float64) for name in HOURLY}
    body = {"height": pl.lit(170.0), "weight": pl.lit(weight, pl.Float64)}
    hourly = pl.DataFrame({"stay_id": 1, "hour": pl.Series(range(60), dtype=pl.Int32), **columns}).with_columns(**body)
    hourly.write_parquet(folder / "hourly.parquet")
    person = {
        "stay_id": 1,
        "age": 70.0,
        "sex": "Female",
        "baseline_crea_hour": baseline[0],
        "baseline_crea": baseline[1],
    }
    pl.DataFrame([person], schema_overrides={"stay_id": hourly["stay_id"].dtype}).write_parquet(
        folder / "stays.parquet"
    )
    write_arrays(folder / "hourly.parquet", folder / "stays.parquet", folder / "arrays")
    return read_cases(folder, Cohort(folder, "aki", "aki", window).samples(hourly[hour]), corrected)[0]


def shown(method, case, **framing):
    model = Scripted()
    solve(method, case, framing=framing, local=model)
    return "\n".join(model.prompts)


def line(text, label):
    return re.findall(rf"^(?:- )?{label}\b.*", text, re.M)[-1]


@pytest.mark.parametrize("method", SHOWING[:4])
@pytest.mark.parametrize("volumes", [{8: 700}, {2: 150, 10: 700}])
def test_700_ml_after_8_hours_is_88_an_hour(method, volumes):
    urine = line(shown(method, stay(16, urine=volumes)), "Urine output")
    assert ("88" in urine, "1.1 mL/kg/h" in urine, re.search("700|high", urine)) == (True, True, None)
    assert "kg" not in line(shown(method, stay(16, urine=volumes, weight=None)), "Urine output")


def test_oliguria_that_is_charted_in_bulk_reads_low_and_yaib_keeps_the_papers_words():
    volumes = {2: 100, 10: 200}
    assert "last 25, low" in line(shown("likelihood", stay(12, urine=volumes)), "Urine output")
    papers = shown("likelihood", stay(15, urine=volumes, corrected=False), corrected=False)
    assert line(papers, "Urine output") == "Urine output: 200, very high, 5/6 imputed"


@pytest.mark.parametrize("seed", range(5))
def test_urine_rates_add_up_to_the_volumes_charted_so_far(seed):
    chance = random.Random(seed)
    volumes = [(hour, chance.uniform(0, 900)) for hour in sorted(chance.sample(range(100), chance.randint(1, 40)))]
    for now in range(100):
        charted = sum(volume for hour, volume in volumes if hour <= now)
        assert sum(filter(None, urine_rates(volumes, now))) == pytest.approx(charted, abs=(now + 1) / 2)


def test_nothing_after_a_samples_hour_reaches_its_case():
    before = {"urine": {3: 90, 9: 300}, "crea": {1: 1.0, 11: 1.2}}
    assert stay(20, **before) == stay(20, **{name: each | {21: 0.4} for name, each in before.items()})


@pytest.mark.parametrize("method", SHOWING)
def test_a_baseline_and_the_age_of_a_carried_value_are_shown(method):
    text = shown(method, stay(20, baseline=(-30, 0.8), lact={3: 4.0}))
    assert "0.8 mg/dL, 50 h ago" in line(text, "Baseline creatinine")
    assert not re.search("(measured|admission): .*Creatinine", text)
    assert "17 h ago" in line(text, "Lactate")


def test_a_rise_since_an_earlier_creatinine_can_be_seen_and_cited():
    model = Scripted({"explanation": "Creatinine rose from 0.7 to 1.1. Urine output 1.25 mL/kg/h."})
    outcome = solve("zero_shot", stay(40, crea={2: 0.9, 10: 0.7, 30: 1.1}, urine={38: 100, 39: 100}), local=model)
    assert "0.7 mg/dL, 30 h ago" in line(model.prompts[0], "Lowest earlier creatinine")
    claims = checker.check(outcome.answer.explanation, outcome.question.chart)
    assert [claim.supported for claim in claims] == [True] * 4


@pytest.mark.parametrize("method", IN_WORDS)
def test_the_last_value_and_the_change_are_plain(method):
    pressures = {hour: 90 - 32 * hour / 23 for hour in range(24)}
    text = shown(method, stay(23, window=24, lact={22: 2, 23: 8}, map=pressures))
    assert re.search(r"last 8\b.*high; up from 2, 1 h ago", line(text, "Lactate"))
    assert re.search(r"last 58\b.*low; down from 90, 23 h ago", line(text, "Mean arterial pressure"))
    assert "stable" not in text


@pytest.mark.parametrize(
    ("name", "value", "level"),
    [("fio2", 100, "high"), ("fio2", 21, "normal"), ("hgb", 12.5, "normal"), ("plt", 15, "low")],
)
def test_a_level_is_a_clinicians(name, value, level):
    assert line(shown("likelihood", stay(9, **{name: {9: value}})), HOURLY[name].label).endswith(f"{value}, {level}")


def test_percentages_keep_the_order_of_rare_and_of_near_certain_scores():
    assert list(map(percent, [0, 0.007, 0.014, 0.5, 0.9, 1])) == ["0", "0.7", "1.4", "50", "90", "100"]
    rare = [1e-6 * 1.02**step for step in range(660)]
    printed = [float(percent(share)) for share in rare + [1 - share for share in reversed(rare)]]
    assert printed == sorted(set(printed))
    model = Scripted()
    solve("hybrid", full_case(), Opinion(0.007, {"lact": 1}, {}), local=model)
    assert all("0.7%" in prompt for prompt in model.prompts)


def question(project, task, protocol="prospective"):
    project.write("config/tasks/mine.yaml", task)
    project.config["tasks"], project.config["datasets"][0]["protocol"] = ["mine"], protocol
    project.model(methods=["zero_shot", "single_pass"])
    work = Work(project.plan().llm.jobs["mine"].work[0], 0, Templates())
    return work.wording.outcome if work.wording else work.templates.render("dos/system", confidence=False)


@pytest.mark.parametrize(
    ("task", "protocol", "words"),
    [
        ("kind: mortality", "prospective", "die in the ICU during this stay$"),
        ("{kind: mortality, death: hospital}", "prospective", "die in hospital during this admission$"),
        ("{kind: mortality, horizon_hours: 24}", "prospective", "die in the ICU within the next 24 hours$"),
        ("kind: mortality", "yaib", "in the ICU during this stay, after the first 30 hours in the ICU$"),
        ("{kind: mortality, horizon_hours: 48}", "yaib", "within the next 48 hours, after the first 30 hours"),
        ("{kind: aki, horizon_hours: 12}", "prospective", "first time in this stay within the next 12 hours$"),
        ("kind: sepsis", "yaib", "between 6 hours ago and 6 hours from now$"),
        ("kind: dos", "yaib", "no pain and are calm.*by 2 or more SOFA points, in the next 12 hours"),
        (
            "{kind: dos, horizon_hours: 24, dos: {sofa_rise: 3}}",
            "prospective",
            "by 3 or more SOFA points, in the next 24 hours",
        ),
    ],
)
def test_the_question_follows_the_task_and_the_protocol(project, task, protocol, words):
    assert re.search(words, question(project, task, protocol))


def test_a_mistyped_placeholder_is_not_sent_to_a_model(project):
    bundled = (Path(__file__).parents[2] / "config/prompts/tasks.yaml").read_text()
    project.write("config/prompts/tasks.yaml", bundled.replace("die {when}", "die in {horizn} hours"))
    with pytest.raises(InputError, match="Did you mean 'horizon'"):
        question(project, "kind: mortality")
