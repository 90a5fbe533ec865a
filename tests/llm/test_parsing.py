import json
import random
import time

import pytest

from icubench.llm.messages import InvalidAnswer
from icubench.llm.parsing import PERCENT, TEXT, list_of, one_of, parse, record

SCHEMA = record(diagnosis=one_of(["aki", "not-aki"]), probability=PERCENT, explanation=TEXT)


def answer(probability=80, diagnosis="aki", explanation="low urine"):
    return json.dumps({"diagnosis": diagnosis, "probability": probability, "explanation": explanation})


@pytest.mark.parametrize(
    "text",
    [
        answer(),
        f"Here it is:\n```json\n{answer()}\n```\nI hope {{this}} helps.",
        f"<think>perhaps {answer(10)}</think>{answer()}",
        f"perhaps {answer(10)}</think>\n{answer()}",
        f"{answer(10)} On reflection: {answer()}",
        f'{answer()} {{"note": 1}}',
        f'{{"diagnosis": "aki", oops {answer()}',
        answer("80"),
        answer("80%", " AKI "),
        answer(explanation=f"unlike {answer(5)}"),
        answer().replace("low urine", "low\nurine").replace("probability", "Probability"),
    ],
)
def test_the_final_answer_is_taken(text):
    found = parse(text, SCHEMA)
    assert (found["diagnosis"], found["probability"]) == ("aki", 80)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("I cannot give medical advice.", "unreadable"),
        (f"<think>perhaps {answer()}", "truncated"),
        (f"<think>{answer()}</think> So, yes.", "unreadable"),
        (f"{answer()} No, rather {answer(5)[:-9]}", "unreadable"),
        (f'{answer()} No, rather {{"probability": 5}}', "unreadable"),
        (f"Well. <think>perhaps {answer()}", "truncated"),
        (f"{answer()} No, rather {json.loads(answer(5))}", "unreadable"),
        (f'{{"example": {answer()}, "diagnosis": "not-aki", "probab', "unreadable"),
        (f'{{"probability": 5, "explanation": "unlike {answer()}"}}', "unreadable"),
        (answer() * 201, "unreadable"),
        (answer(1.0), "ambiguous_scale"),
        (answer(float("inf")), "out_of_range"),
        (answer(diagnosis="maybe"), "unreadable"),
        (answer(None), "unreadable"),
        (answer(True), "unreadable"),
        (answer("high"), "unreadable"),
        (answer(10**400), "unreadable"),
        (answer(101), "out_of_range"),
        (answer(-1), "out_of_range"),
        (answer(float("nan")), "out_of_range"),
        (answer(0.8), "ambiguous_scale"),
        ('{"diagnosis": ' + "[" * 100_000, "unreadable"),
        (answer()[:-1] + ', "x": ' + "[" * 30 + "]" * 30 + "}", "unreadable"),
        (" " * 1_000_000 + answer(), "oversized"),
    ],
    ids=lambda value: value[:40],
)
def test_anything_else_is_invalid_and_never_a_default(text, status):
    with pytest.raises(InvalidAnswer, match=status):
        parse(text, SCHEMA)


@pytest.mark.parametrize(("given", "percent"), [(1, 1), ("1", 1), ("0.5%", 0.5), ("1.0%", 1), (0.0, 0)])
def test_a_small_percentage_stands_where_its_scale_is_plain(given, percent):
    assert parse(answer(given), SCHEMA)["probability"] == percent


def test_any_hyphen_will_do():
    assert parse(answer(diagnosis="Not\u2011AKI"), SCHEMA)["diagnosis"] == "not-aki"


@pytest.mark.parametrize("end", ["", "9" * 5000], ids=["cut", "endless number"])
def test_a_long_nested_reply_is_refused_quickly(end):
    began = time.process_time()
    with pytest.raises(InvalidAnswer, match="unreadable"):
        parse('{"a":' * 199 + "[" + "0," * 490_000 + end, SCHEMA)
    assert time.process_time() - began < 1


def test_unknown_names_in_a_list_are_passed_over():
    assert parse('{"keys": ["A", "lactate 4.2", 3, "b"]}', record(keys=list_of(one_of("ab"), 2))) == {
        "keys": ["a", "b"]
    }


def test_damaged_replies_are_either_invalid_or_well_formed():
    chance, outcomes = random.Random(0), set()
    pieces = [
        *'{}[]",:\\ \n0-.e',
        "\\ud800",
        "\u202e",
        "٨",
        "1e999",
        "null",
        "NaN",
        "</think>",
        "<think>",
        "```",
        answer(),
        "9" * 5000,
    ]
    for _ in range(5000):
        text = answer(chance.randint(0, 100))
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(pieces) + text[at + chance.randint(0, 3) :]
        try:
            found = parse(text, SCHEMA)
        except InvalidAnswer as invalid:
            outcomes.add(invalid.status)
            continue
        outcomes.add("ok")
        assert found["diagnosis"] in ("aki", "not-aki")
        assert 0 <= found["probability"] <= 100
        found["explanation"].encode()
    assert {"ok", "unreadable", "out_of_range"} <= outcomes
