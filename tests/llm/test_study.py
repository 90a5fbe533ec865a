import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import pytest
import yaml
from scipy import stats

from icubench.commands import study as command
from icubench.commands.printed import Snakemake
from icubench.core.errors import InputError
from icubench.inputs.cohort import Cohort
from icubench.llm.transcripts import read_transcripts
from icubench.methods.fitted import FittedModel
from icubench.plan.plan import load_plan
from icubench.predictions import write_predictions
from icubench.study.analysis import crossed_mean, summarise
from icubench.study.blinding import blind
from icubench.study.design import assign
from icubench.study.server import StudyServer
from icubench.study.storage import ITEMS, Rating, load_ratings, load_study
from tests import jobs
from tests.llm.server import obliging

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
EXPLANATION = f"The XGBoost model flags lactate of 99. {MARKUP}"
FOLDER = Path("study/main")


@pytest.mark.parametrize(("cases", "raters", "each"), [(50, 5, 10), (10, 4, 10), (7, 6, 4), (6, 4, 3), (1, 2, 1)])
def test_assignment_is_seeded_and_balanced(cases, raters, each):
    orders = assign(cases, raters, each, seed=1)
    assert orders == assign(cases, raters, each, seed=1)
    uses = Counter(case for order in orders for case, _ in order[:each])
    assert max(uses.values()) - min(uses[case] for case in range(cases)) <= 1
    for order in orders:
        assert sorted(order) == [(case, way) for case in sorted({case for case, _ in order[:each]}) for way in "AB"]
        assert abs(2 * sum(way == "A" for _, way in order[:each]) - each) <= 1


def test_a_case_comes_first_equally_often_in_each_condition():
    firsts = Counter(shown for order in assign(10, 4, 10, seed=0) for shown in order[:10])
    assert set(firsts.values()) == {2}
    assert assign(10, 4, 10, seed=0) != assign(10, 4, 10, seed=1)


def test_the_test_keeps_its_level_where_a_plain_t_test_does_not():
    random, raters, cases = np.random.default_rng(0), np.repeat(np.arange(6), 12), np.tile(np.arange(12), 6)
    nulls = [random.normal(size=6)[raters] + random.normal(size=12)[cases] + random.normal(size=72) for _ in range(500)]
    assert np.mean([crossed_mean(values, raters, cases)["p_value"] < 0.05 for values in nulls]) < 0.07
    assert np.mean(stats.ttest_1samp(nulls, 0, axis=1).pvalue < 0.05) > 0.3
    assert np.mean([crossed_mean(values + 2.5, raters, cases)["p_value"] < 0.05 for values in nulls]) > 0.8


def test_with_separate_cases_it_is_the_t_test_of_raters_means():
    gains = {"r1": [1, 1], "r2": [2, 3], "r3": [0, 0], "r4": [3, 3]}
    ratings = [
        Rating(
            study="s",
            rater=rater,
            position=0,
            case=10 * at + case,
            condition=way,
            time="",
            **dict.fromkeys(ITEMS, value),
        )
        for at, (rater, each) in enumerate(gains.items())
        for case, gain in enumerate(each)
        for way, value in (("A", 2), ("B", 2 + gain))
    ]
    row = summarise(ratings).filter(item="efficiency", condition="B minus A").row(0, named=True)
    assert (row["mean"], row["p_value"]) == pytest.approx((1.625, stats.ttest_1samp([1, 2.5, 0, 3], 0).pvalue))
    assert summarise(ratings[:4])["low"].null_count() == summarise([])["mean"].null_count() == 10


@pytest.fixture
def answered(project):
    project.server.answer = lambda body: obliging(body, explanation=EXPLANATION)
    project.model(methods=["hybrid", "single_pass"])
    project.run()
    return project


def start(project, *words):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.main(project.plan(), parser.parse_args(["--port", "0", *words]), Snakemake())


@pytest.fixture
def drawn(answered, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(StudyServer, "serve_forever", lambda self: None)
        start(answered, "--cases", "4", "--raters", "2", "--per-rater", "2")
    return answered


@contextmanager
def serving():
    with StudyServer(FOLDER, 0) as server, httpx.Client(trust_env=False, follow_redirects=True) as http:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server, http
        server.shutdown()


def form(position, **changes):
    return {"position": position, "unfaithful": "yes", "comment": "=1+1", **dict.fromkeys(ITEMS, 4), **changes}


def test_raters_are_blind_and_their_ratings_outlive_a_restart_and_results(drawn):
    shutil.rmtree("results")
    keys = {load_plan().pages.study("main").key}
    for position in range(4):
        with serving() as (server, http):
            link, (_, condition) = server.link("rater1"), server.study.raters["rater1"].order[position]
            html = http.get(link).text
            assert f"Case {position + 1} of 4" in html
            assert ("flags lactate" in html) == ("argues here for its own estimate" in html) == (condition == "B")
            assert ('id="introduction" open' in html) == (position == 0)
            assert not re.search(r"xgboost|hybrid|\bmine\b|positive|negative|stay \d|<img", html, re.I)
            for incomplete in (form(position, efficiency=6), {"position": position}, form("x")):
                assert http.post(link, data=incomplete).status_code == 400
            assert http.post(link + "x", data=form(position)).status_code == 404
            assert [http.post(link, data=form(position)).status_code for _ in range(2)] == [200, 200]
            second_tab = http.post(link, data=form(position, efficiency=1))
            assert (second_tab.status_code, "was not saved" in second_tab.text) == (409, True)
            assert "Case 1 of 4" in http.get(server.link("rater2")).text
        keys.add(load_plan().pages.study("main").key)
    assert len(keys) == 5
    jobs.run(results := load_plan().pages.study("main"))
    ratings = pl.read_csv(results.outputs["ratings"])
    assert (ratings["efficiency"].to_list(), set(ratings.filter(condition="B")["comment"])) == ([4] * 4, {"'=1+1"})
    assert pl.read_csv(results.outputs["summary"]).filter(item="unfaithful")["mean"].item() == 1


def test_each_position_has_its_own_address_and_none_can_be_skipped(drawn):
    with serving() as (server, http):
        link = server.link("rater1")
        assert [str(http.get(address).url) for address in (link, f"{link}/3")] == [f"{link}/1"] * 2
        assert [http.post(f"{link}/{at}", data=form(2)).status_code for at in (1, 3, 5)] == [409, 409, 404]
        assert str(http.post(f"{link}/1", data=form(0)).url) == f"{link}/2"
        assert "Case 1 is saved" in http.get(f"{link}/1").text
        assert list(server.ratings) == [("rater1", 0)]


def test_a_second_server_is_refused_until_the_first_stops(drawn):
    with serving() as (server, _):
        with pytest.raises(InputError, match="already being served"):
            StudyServer(FOLDER, 0)
        shutil.copytree(FOLDER, "study/copy")
        with pytest.raises(InputError, match="Choose another with --port"):
            StudyServer(Path("study/copy"), server.server_port)
    for folder in (FOLDER, Path("study/copy")):
        StudyServer(folder, 0).server_close()


def test_a_second_rating_that_two_older_servers_stored_is_warned_of(drawn, caplog):
    with serving() as (server, http):
        http.post(server.link("rater1"), data=form(0))
    (path,) = (FOLDER / "ratings").iterdir()
    path.with_name("later.jsonl").write_text(json.dumps(json.loads(path.read_text()) | {"efficiency": 1}) + "\n")
    assert load_ratings(FOLDER, load_study(FOLDER))["rater1", 0].efficiency == 4
    assert "later.jsonl, line 1 is left out" in caplog.text


@pytest.mark.parametrize(
    "name",
    [
        *("Qwen2.5", "Llama-3.1-8B", "Meta-Llama-3.1-8B-Instruct", "Llama 3.1 8B", "llama3.1:8b", "Qwen3.5-122B-A10B"),
        *("XGB", "the XGBoost model", "GPT-4o", "GPT-5", "gpt-oss-120b", "the GPT model", "ChatGPT", "o3", "grok-4.3"),
        *("Gemini 2.5 Pro", "Claude Sonnet 4", "MedGemma-4B", "DeepSeek-R1", "SmolLM2-135M", "Meditron-7B"),
    ],
)
def test_a_models_name_is_blinded_whole(name):
    assert blind(f"{name} gives 14%, says {name}. 2 h", ["Meditron"]) == "The model gives 14%, says the model. 2 h"


@pytest.mark.parametrize(
    "text",
    ["GPT (ALT) 365", "GOT/GPT 80/41", "SGPT 52", "GPT 365 U/L", "GPT 9 U/L", "ALT (GPT) is high", "HCO3 18, O2 90"],
)
def test_a_labs_name_is_kept(text):
    assert blind(text, []) == text


@pytest.mark.parametrize(
    ("text", "blinded"),
    [
        ("As Phi-4, I see shock.", "As the model, I see shock."),
        ("As Orca-2, I see shock.", "As the model, I see shock."),
        ("No remote history of CKD. Remote history of stroke.", "No remote history of CKD. Remote history of stroke."),
        ("I am remote. The remote model and Remote agree", "I am the model. The model and the model agree"),
    ],
)
def test_a_name_that_is_also_a_word_is_blinded_only_as_a_name(text, blinded):
    assert blind(text, ["remote"]) == blinded


def test_the_plots_mark_what_the_model_was_shown(drawn):
    with serving() as (server, http):
        prompts = read_transcripts(next(Path("results/transcripts").rglob("toy.parquet")))
        for position, (number, condition) in enumerate(server.study.raters["rater1"].order):
            record, link = server.study.cases[number].record, server.link("rater1")
            sent = json.dumps([call["messages"] for call in prompts[record.stay_id, record.hour]["calls"]])
            marked = re.findall(r'<figure class="seen">\s*<figcaption>([^<]+) <b', html := http.get(link).text)
            assert (0 < len(marked) < html.count("<figure") / 2) if condition == "B" else not marked
            assert all(json.dumps(label)[1:-1] in sent for label in marked)
            http.post(link, data=form(position))


def test_blinding_keeps_a_score_that_follows_a_name():
    assert (
        blind("By XGBoost 0.7, by Claude 8%, XGBoost-based", []) == "By the model 0.7, by the model 8%, the model-based"
    )


@pytest.mark.slow
def test_the_printed_commands_run_from_where_the_user_is(drawn, tmp_path_factory):
    drawn.write("other.yaml", yaml.safe_dump(drawn.config))
    here, elsewhere = Path.cwd(), tmp_path_factory.mktemp("elsewhere")
    words = [sys.executable, "-c", "from icubench.cli import main; main()"]
    options = ["--directory", str(here), "--configfile", str(here / "other.yaml")]
    tools = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(printed):
        return subprocess.run(printed, shell=True, cwd=elsewhere, env=tools, capture_output=True, text=True, check=True)

    with subprocess.Popen([*words, "study", "--port", "0", *options], cwd=elsewhere, stdout=subprocess.PIPE) as server:
        printed = next(line for line in server.stdout if b"snakemake" in line)
        server.kill()
    run(printed.decode())
    assert Path("results/study/main/summary.csv").exists()
    assert Path("results/study/main").stat().st_mode & 0o077 == 0
    for folder in ("results/predictions", "results/data"):
        shutil.rmtree(folder)
    for asked, rule in ((["study", "--name", "new"], "llm_mine"), (["plan"], "cohort")):
        said = subprocess.run([*words, *asked, *options], cwd=elsewhere, capture_output=True, text=True, check=False)
        printed = next(line for line in (said.stdout + said.stderr).splitlines() if "--cores" in line)
        assert re.search(rf"^{rule} +\d", run(printed.replace("--cores", "--dry-run --cores")).stdout, re.M)


def test_damaged_or_newer_ratings_are_named_and_a_torn_line_is_skipped(drawn):
    study, path = load_study(FOLDER), FOLDER / "ratings/a.jsonl"
    path.parent.mkdir()
    path.write_text('{"format_version": 1, "stu')
    assert load_ratings(FOLDER, study) == {}
    for text, message in {"nonsense\n": "line 1 is not a rating", '{"format_version": 2}\n': "Upgrade"}.items():
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            load_ratings(FOLDER, study)


def test_a_study_is_never_drawn_again_or_from_too_little(drawn):
    for words, message in {
        "--cases 3": "was drawn with cases 4",
        "--name big --cases 500": "Lower --cases",
        "--name other --task sepsis": "Pick one run",
        "--name ../x": "--name cannot be",
    }.items():
        with pytest.raises(InputError, match=message):
            start(drawn, *words.split())


def build_viewer(project):
    jobs.run(project.plan().pages.cases())
    return Path("results/cases")


def test_the_viewer_is_marked_private_and_keeps_text_as_text(answered):
    folder = build_viewer(answered)
    html = (folder / "toy/aki/1.html").read_text()
    for expected in (
        "Patient data",
        "mine, hybrid",
        "Unsupported value: Lactate",
        "Call 1: reading",
        "&lt;img",
        "<svg",
    ):
        assert expected in html
    assert "<img" not in html
    assert "SOFA total" in (folder / "toy/dos/1.html").read_text()
    assert folder.stat().st_mode & 0o077 == 0


def test_the_viewer_shows_the_scored_decision_and_a_trees_reasons(project):
    project.config |= {"models": ["xgboost"], "tasks": ["aki"]}
    cohort, model = (
        Cohort(Path("results/data/toy"), "aki", "aki", 6),
        FittedModel.load("results/models/xgboost/aki/toy"),
    )
    slope = model.calibration.slope
    # Above a half, and yet below the threshold.
    rows = cohort.rows("test").with_columns(probability=0.6, decision=0, status=pl.lit("ok"))
    write_predictions(Path("results/predictions/xgboost/supervised/aki/toy/toy.parquet"), rows, {"threshold": 0.7})
    folder, shown = build_viewer(project), cohort.test_rows("small")
    assert (folder / "toy/aki/index.html").read_text().count("✗ negative") == shown["label"].sum() > 0
    for number, shares in enumerate(model.contributions(cohort.samples(shown)), 1):
        html = (folder / f"toy/aki/{number}.html").read_text()
        assert "probability of 70% on" in html and re.search(
            f"Lactate</th><td>[0-9.]+ mmol/L</td><td>. .{abs(slope * shares['lact']):.3f}", html
        )


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")

    @contextmanager
    def opened():  # Playwright runs an event loop, so it must start after any job has run
        with sync_playwright() as playwright:
            tab, faults = playwright.chromium.launch(executable_path=chromium).new_page(), []
            tab.set_default_timeout(60_000)  # other tests may be using the cores
            tab.on("console", lambda message: message.type == "error" and faults.append(message.text))
            tab.on("pageerror", lambda error: faults.append(error))
            inside = ("file:", "data:", "http://127.0.0.1:")
            tab.on("request", lambda request: request.url.startswith(inside) or faults.append(request.url))
            yield tab
            assert faults == []

    return opened


@pytest.mark.slow
def test_a_case_opens_in_a_browser(answered, page):
    index = (build_viewer(answered) / "index.html").absolute().as_uri()
    with page() as tab:
        tab.goto(index)
        tab.get_by_role("row", name="mine, hybrid").get_by_text("Wrong answers").click()
        wrong = tab.locator("tr.case:visible")
        assert 0 < wrong.count() == wrong.filter(has_text="✗").count() < tab.locator("tr.case").count()
        second = wrong.locator("a").nth(1).get_attribute("href")
        wrong.locator("a").first.click()
        answer = tab.locator("details.card", has=tab.get_by_text("mine, hybrid", exact=True))
        answer.get_by_text("mine, hybrid", exact=True).click()
        answer.get_by_text("Next wrong answer").click()
        tab.wait_for_url(f"**/{second}#*")
        answer.get_by_text("Call 1: reading").first.wait_for()  # the same method stays open
        tab.get_by_text("Previous case").click()
        tab.wait_for_url(f"**/{int(second.split('.')[0]) - 1}.html")
        tab.get_by_text("mine, hybrid", exact=True).click()
        tab.get_by_text("Call 1: reading").first.click()
        assert tab.get_by_text("Say what the risk model's output means").first.is_visible()
        assert tab.get_by_text(MARKUP).first.is_visible()
        assert tab.title().startswith("Stay")


def rate(tab, value):
    for item in ITEMS:
        tab.check(f"input[name={item}][value='{value}']")
    if tab.locator("#explanation").count():
        assert MARKUP in tab.inner_text("#explanation")
        tab.check("input[name=unfaithful][value=no]")
    with tab.expect_navigation():
        tab.get_by_role("button").click()


@pytest.mark.slow
def test_the_back_button_and_a_second_tab_never_rate_another_patient(drawn, page):
    with serving() as (server, _), page() as tab:
        other = tab.context.browser.new_page()
        for each in (tab, other):
            each.goto(server.link("rater1"))
        rate(tab, 5)
        tab.go_back()
        assert (tab.title(), tab.locator("form").count()) == ("Case 1 is saved", 0)
        tab.get_by_role("link", name="Continue").click()
        assert (tab.title(), tab.locator(":checked").count()) == ("Case 2 of 4", 0)
        rate(other, 1)
        assert other.title() == "This rating was not saved"
        assert {key: rating.confidence for key, rating in server.ratings.items()} == {("rater1", 0): 5}


@pytest.mark.slow
def test_a_study_is_completed_in_a_browser_across_a_kill(answered, page):
    answered.write("config/config.yaml", yaml.safe_dump(answered.config))
    words = [sys.executable, "-c", "from icubench.cli import main; main()", "study", "--port", "0", "--cases", "2"]
    with page() as tab:
        for positions in ((1,), (2, 3, 4)):
            with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
                try:
                    tab.goto(server.stdout.readline().split()[-1])
                    for position in positions:
                        tab.get_by_role("heading", name=f"Case {position} of 4").wait_for()
                        rate(tab, position)
                finally:
                    server.send_signal(signal.SIGKILL)
        assert tab.title() == "Thank you"
    assert [rating.confidence for _, rating in sorted(load_ratings(FOLDER, load_study(FOLDER)).items())] == [1, 2, 3, 4]
