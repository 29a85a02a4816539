import evaluate
import pytest

import hf_rtf

from .. import toy
from ..toy import record

GOLD = [record("hire", person="Ivo", post="CFO", date="May"), record("hire", person="Mara", post="CTO", date="May")]


def at(start, text="Ivo"):
    return [{"type": "left", "score": 0.9, "arguments": [{"role": "who", "text": text, "span": [start, start + 3]}]}]


def test_crossed_roles_are_right_by_role_wrong_as_records_and_partly_right_by_best_match():
    crossed = [record("hire", person="Ivo", post="CTO", date="May"), record("hire", person="Mara", post="CFO")]
    scores = hf_rtf.record_f1([crossed], [GOLD])
    assert (scores["f1"], scores["role_f1"]) == (0, 1)
    assert scores["best_match_f1"] == pytest.approx((2 / 3 + 2 / 5) / 2)


def test_order_and_repeats_do_not_count_and_the_type_does():
    found = [record("hire", date="May", post="CFO", person="Ivo"), GOLD[0], GOLD[1] | {"type": "exit"}]
    scores = hf_rtf.record_f1([found, []], [GOLD, GOLD[:1]])
    assert (scores["correct"], scores["predicted"], scores["gold"], scores["f1"]) == (1, 2, 3, 0.4)
    assert (scores["role_precision"], scores["role_recall"], scores["best_match_f1"]) == (3 / 6, 3 / 8, 0.5)
    assert {name: figures["f1"] for name, figures in scores["by_relation"].items()} == {"exit": 0, "hire": 0.5}


def test_spans_tell_mentions_apart_and_roles_can_be_ignored():
    assert [hf_rtf.record_f1([at(0)], [at(9)], match)["f1"] for match in ("exact", "span")] == [1, 0]
    assert hf_rtf.record_f1([[record("hire", person="Ivo", post="CFO")]], [GOLD[:1]], ignore_roles="date")["f1"] == 1


def test_nothing_scores_zero():
    scores = hf_rtf.record_f1([[]], [[]])
    assert scores["f1"] == scores["role_f1"] == scores["best_match_f1"] == 0


@pytest.mark.parametrize("options", [{}, {"match": "span"}, {"ignore_roles": ["who"]}])
def test_the_metric_folder_gives_the_functions_result(options):
    metric = evaluate.load(str(toy.ROOT / "metrics" / "record_f1"))
    found, gold = [[], at(0), at(4), at(0, "Ana")], [at(0), at(0), at(0), []]
    assert metric.compute(predictions=found, references=gold, **options) == hf_rtf.record_f1(found, gold, **options)
    assert metric.compute(predictions=[GOLD], references=[GOLD])["f1"] == 1


@pytest.mark.parametrize(
    ("found", "match", "message"),
    [
        (GOLD, "exact", "list of records for each text"),
        ([[["Ivo", "left", "Tarn"]]], "exact", "a record's type"),
        ([GOLD, GOLD], "exact", "2 texts and references for 1"),
        ([GOLD], "span", "'Ivo' has none"),
        ([GOLD], "partial", "'exact' or 'span'"),
    ],
)
def test_mistakes_are_named(found, match, message):
    with pytest.raises(ValueError, match=message):
        hf_rtf.record_f1(found, [GOLD], match)
