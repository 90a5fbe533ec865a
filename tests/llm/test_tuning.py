"""LoRA as a fitted model, on a tiny model with random weights."""

import shutil
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

from icubench.core.errors import InputError
from icubench.inputs.background import cases_of
from icubench.inputs.cohort import Cohort, pooled
from icubench.llm.transcripts import read_transcripts
from icubench.methods.fitted import FittedModel
from icubench.methods.thresholds import auroc
from icubench.methods.training import fit
from icubench.predictions import read_predictions
from tests import jobs
from tests.toy import toy_tables, write_cohort

MODEL, SAMPLES = Path("results/models/tuned/aki/toy"), Path("results/data/toy/aki/samples.parquet")
WORDS = ["?", "Yes", "No", "yes", "no", "high", "low", "normal", ".", ",", *"0123456789"]
# Prompts differ in length, and urine's level needs the rates that only the dataset's own files give.
CASE = """{% for series in chart.series(["urine"]) %}{{ series.level }}{% endfor %} {{ ". " * (chart.hours[-1] % 3) }}
{{ chart.series(["lact"])[0].last | round | int }} ?"""


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import tokenizers
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: at for at, word in enumerate(WORDS)}, "?"))
    splits = tokenizers.pre_tokenizers
    words.pre_tokenizer = splits.Sequence([splits.Whitespace(), splits.Digits(individual_digits=True)])
    chat = "{% for message in messages %}{{ message.content }} {% endfor %}"
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, chat_template=chat).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 4, "num_hidden_layers": 1}
    torch.manual_seed(0)
    config = transformers.LlamaConfig(vocab_size=len(WORDS), initializer_range=0.2, **sizes)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


def tune(project, keys=None, **params):
    usual = {"llm": "tiny", "method": "brief", "learning_rate": 0.02}
    project.write("config/models/tuned.yaml", yaml.safe_dump({"kind": "lora", "params": usual | params} | (keys or {})))


@pytest.fixture
def project(project, tiny):
    project.write("config/methods/brief.yaml", "{extends: likelihood, template: brief, variables: [lact, urine]}")
    project.write("config/prompts/brief/system.j2", "?")
    project.write("config/prompts/brief/case.j2", CASE)
    project.model("tiny", model=f"transformers/{tiny}", endpoint=None, methods=["brief"], test_set="full")
    tune(project)
    project.config |= {"tasks": ["aki"], "models": ["tiny", "tuned"]}
    return project


def predictions_of(job):
    jobs.run(job)
    return read_predictions(Path(job.outputs["predictions"]))


def fitted(project):
    return predictions_of(project.plan().fitted.fit("tuned", "aki", "toy"))


def score(predictions, samples=SAMPLES):
    rows = predictions.join(pl.read_parquet(samples), on=["stay_id", "hour"])
    return auroc(rows["label"].to_numpy(), rows["probability"].to_numpy())


def test_it_learns_a_planted_signal_from_the_prompt_that_is_asked_and_stores_a_peft_adapter(project, tiny):
    import peft
    import torch
    import transformers

    tune(project, {"max_train_rows": 140})
    before, after = project.run("tiny")["brief"], fitted(project)
    assert score(before) < 0.75 and score(after) > 0.9
    assert abs(after["probability"].mean() - 0.25) < 0.1  # the planted share, though it learnt from a balanced part

    # PEFT's own loader, one unpadded prompt at a time, on the text that the untuned model was sent.
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny)
    model = peft.PeftModel.from_pretrained(transformers.AutoModelForCausalLM.from_pretrained(tiny), MODEL / "adapter")
    sent, log_odds = read_transcripts(Path(project.plan().llm.entries[0].transcripts)), []
    for key in after.select("stay_id", "hour").head(20).rows():
        text = tokenizer.apply_chat_template(sent[key]["calls"][0]["messages"], tokenize=False)
        with torch.no_grad():
            chances = model(torch.tensor([tokenizer.encode(text)])).logits[0, -1].softmax(0)
        log_odds.append(np.log(float(chances[[1, 3]].sum() / chances[[2, 4]].sum())))
    ours = np.array([FittedModel.load(MODEL).calibration.output_at(risk) for risk in after["probability"].head(20)])
    shift = np.log(ours / (1 - ours)) - log_odds
    assert np.ptp(shift) < 1e-3 and shift[0] < 0

    key = project.plan().fitted.fit("tuned", "aki", "toy").key
    project.write("config/prompts/brief/case.j2", "Other words")
    assert project.plan().fitted.fit("tuned", "aki", "toy").key != key
    again = FittedModel.load(MODEL).predict(Cohort(Path("results/data/toy"), "aki", "aki", 6).samples(after))
    np.testing.assert_allclose(again, after["probability"], atol=1e-5)


class Killed(BaseException):
    pass


@pytest.mark.slow
@pytest.mark.parametrize(("method", "calls", "redone"), [("_step", 7, 3), ("predict", 1, 0)])
def test_a_killed_fit_goes_on_where_it_was_and_ends_as_a_whole_one(project, monkeypatch, method, calls, redone):
    from icubench.solvers.tuning import loop, lora

    tune(project, {"max_train_rows": 40})  # ten steps
    whole, steps, step = fitted(project), [], loop.Training._step
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    owner = loop.Training if method == "_step" else lora.Lora
    work, lives = getattr(owner, method), list(range(calls))

    def until_killed(*arguments):
        if not lives:
            raise Killed
        lives.pop()
        return work(*arguments)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, method, until_killed)
        fitted(project)
    shutil.rmtree(MODEL)
    monkeypatch.setattr(loop.Training, "_step", lambda *arguments: steps.append(step(*arguments)))
    assert fitted(project)["probability"].equals(whole["probability"])
    assert len(steps) == redone
    assert [path.name for path in MODEL.parent.iterdir()] == ["toy"]


@pytest.mark.slow
def test_it_takes_part_in_folds_transfer_and_day_zero_and_stays_restricted(project):
    from safetensors import safe_open

    far = write_cohort(Path("results/data/far"), *toy_tables(30, seed=1))
    table = pl.read_parquet(SAMPLES)
    project.config["datasets"] += [{"name": "far", "source": "eicu", "synthetic": {}}]
    project.config["datasets"][0]["access"] = "restricted"
    project.config |= {"transfer": True, "bootstrap": 20, "day_zero": {"models": ["tuned"], "repeats": 1}}
    tune(project, {"max_train_rows": 120}, epochs=1)
    fitted(project)
    plan = project.plan()
    transferred = predictions_of(plan.predictions.predict("tuned", "supervised", "aki", "toy", "far"))
    assert score(transferred, far.folder / "aki/samples.parquet") > 0.8
    assert "restricted" in FittedModel.read_about(MODEL)["notes"][0]
    assert stat.S_IMODE(MODEL.stat().st_mode) == 0o700
    with safe_open(MODEL / "adapter/adapter_model.safetensors", "pt") as stored:
        assert stored.metadata()["access"] == "restricted"
    restricted = [plan.fitted.recipe("tuned", "aki", on).params["lookup"]["restricted"] for on in ("far", "far+toy")]
    assert restricted == [[], ["toy"]]

    still = replace(plan.fitted.recipe("tuned", "aki", "toy"), params=FittedModel.read_about(MODEL)["params"])
    still.params["learning_rate"] = 1e-9  # so all that it knows is what it started from
    further = fit(still, far.split("train"), far.split("val"), 1, start=FittedModel.load(MODEL))
    assert further.about["val_auroc"] > 0.8

    jobs.run(curve := plan.fitted.day_zero("tuned", "aki", "far"))
    assert '"repeats_fitted": 1' in Path(curve.outputs["result"]).read_text()

    split = pl.when(pl.col("split") == "val").then("split").otherwise(pl.lit("train"))
    table.with_columns(split, fold=pl.col("patient_id").cast(int) % 2).write_parquet(SAMPLES)
    project.config["split"] = {"kind": "folds", "k": 2}
    plan = project.plan()
    for fold in range(2):
        jobs.run(last := plan.fitted.fit_fold("tuned", "aki", "toy", fold))
    joined = predictions_of(plan.predictions.predict("tuned", "supervised", "aki", "toy", "toy"))
    assert len(joined) == len(table) and score(joined) > 0.8
    assert stat.S_IMODE(Path(last.outputs["model"]).stat().st_mode) == 0o700


def test_a_pools_cases_are_each_read_from_their_own_dataset(toy):
    cohorts = [toy, write_cohort(Path("other"), *toy_tables(10, seed=1))]  # with the same stay ids
    both = pooled(cohorts, "val").samples
    own = [cohort.split("val").samples for cohort in cohorts]
    expected = [cases_of(samples.take([3]), True)[0] for samples in reversed(own)]
    assert cases_of(both.take([len(own[0]) + 3, 3]), True) == expected


@pytest.mark.parametrize(
    ("keys", "params", "message"),
    [
        ({}, {"llm": "gpt_5"}, "'params.llm': gpt_5 has no weights"),
        ({}, {"llm": "xgboost"}, "'params.llm': xgboost has no weights"),
        ({}, {"method": "few_shot_short"}, "'params.method': few_shot_short is no yes-or-no"),
        ({}, {"rnk": 4}, "Did you mean 'rank'"),
        ({"variables": ["hr"]}, {}, "Remove 'variables'"),
    ],
)
def test_a_faulty_file_is_refused_by_the_plan(project, keys, params, message):
    tune(project, keys, **params)
    with pytest.raises(InputError, match=f"tuned.yaml.*{message}"):
        project.plan()


def test_it_is_left_out_where_llms_are_and_its_weights_are_fetched_with_theirs(project):
    project.config |= {"tasks": ["aki", "dos"], "models": ["tuned"]}
    plan = project.plan()
    assert (plan.fitted.fits, plan.llm.downloads()) == ([("tuned", "aki", "toy")], ["downloads/llm/tiny.json"])
    project.config["skip_llms"] = True
    assert project.plan().fitted.fits == []
