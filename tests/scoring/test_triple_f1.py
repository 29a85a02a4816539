import evaluate
import pytest

import hf_rtf

from .. import toy

GOLD = [[["Ivo", "founded", "Quell"], ["Ivo", "lives in", "Port Ansel"]], [["Mara", "runs", "Tarn"]], []]
PREDICTED = [[["Ivo", "founded", "Quell"], ["Ivo", "lives in", "Ansel"]], [], [["Orla", "runs", "Brixo"]] * 2]


def as_dicts(rows):
    return [
        [{"subject": s, "relation": r, "object": o, "score": 0.9, "subject_span": [0, 1]} for s, r, o in row]
        for row in rows
    ]


@pytest.fixture(params=["folder", "package"])
def metric(request):
    return evaluate.load(str(toy.ROOT / "metrics" / "triple_f1")) if request.param == "folder" else hf_rtf.TripleF1()


@pytest.mark.parametrize("shape", [list, as_dicts])
@pytest.mark.parametrize(("options", "expected"), [({}, 1 / 3), ({"match": "partial"}, 2 / 3)])
def test_lists_and_pipeline_dicts_score_alike(metric, shape, options, expected):
    result = metric.compute(predictions=shape(PREDICTED), references=GOLD, **options)
    assert [result[key] for key in ("precision", "recall", "f1")] == pytest.approx([expected] * 3)


def test_texts_can_be_added_one_at_a_time(metric):
    for prediction, reference in zip(as_dicts(PREDICTED[::-1]), as_dicts(GOLD[::-1]), strict=True):
        metric.add(prediction=prediction, reference=reference)
    assert metric.compute() == hf_rtf.triple_f1(PREDICTED, GOLD)


def test_no_predictions_score_zero(metric):
    result = metric.compute(predictions=[[], [], []], references=GOLD)
    assert (result["precision"], result["recall"], result["f1"], result["gold"]) == (0, 0, 0, 3)


def test_precision_and_recall_differ():
    result = hf_rtf.triple_f1([GOLD[0][:1]], GOLD[:1])
    assert (result["precision"], result["recall"], result["f1"]) == (1, 0.5, 2 / 3)


def test_breakdowns():
    result = hf_rtf.triple_f1(PREDICTED, GOLD)

    def counts(name):
        return {
            key: [v[k] for k in ("correct", "predicted", "gold", "texts")]
            for key, v in result[name].items()
            if v["texts"]
        }

    assert counts("by_relation") == {"founded": [1, 1, 1, 1], "lives in": [0, 1, 1, 1], "runs": [0, 1, 1, 1]}
    assert counts("by_pattern") == {"SEO": [1, 2, 2, 1], "Normal": [0, 0, 1, 1]}
    assert counts("by_triple_count") == {"2": [1, 2, 2, 1], "1": [0, 0, 1, 1]}


@pytest.mark.parametrize(
    ("gold", "pattern"),
    [
        ([["a", "r", "b"], ["a", "q", "b"]], "EPO"),
        ([["Velm City", "r", "Velm"]], "HTO"),
        ([["a", "r", "b"], ["b", "r", "c"]], "SEO"),
    ],
)
def test_overlap_patterns(gold, pattern):
    assert [name for name, v in hf_rtf.triple_f1([[]], [gold])["by_pattern"].items() if v["texts"]] == [pattern]


@pytest.mark.parametrize(
    ("predictions", "options", "message"),
    [
        (PREDICTED[:2], {}, "2 texts and references for 3"),
        (PREDICTED, {"match": "fuzzy"}, "'exact' or 'partial'"),
        ([["Ivo", "ran", "Ltd"], [], []], {}, "subject, relation and object"),
        ([[{"head": "Ivo"}], [], []], {}, "subject, relation and object"),
        (as_dicts(PREDICTED)[0], {}, "a list of triples for each text"),
    ],
)
def test_misshapen_input_is_refused(predictions, options, message):
    with pytest.raises(ValueError, match=message):
        hf_rtf.triple_f1(predictions, GOLD, **options)


@pytest.mark.parametrize(
    ("name", "table_1", "table_7"),
    [
        ("nyt", [3071, 1273, 1168, 117], [3089, 1137, 300, 317, 157]),
        ("nyt_star", [3266, 1297, 978, 45], [3244, 1045, 312, 291, 108]),
        ("webnlg", [239, 448, 6, 85], [256, 175, 138, 93, 41]),
        ("webnlg_star", [245, 457, 26, 84], [266, 171, 131, 90, 45]),  # the paper has 246 Normal and 83 HTO
        ("webnlg_r", [389, 293, 9, 84], [411, 143, 81, 58, 10]),  # the paper's 91 and 59 do not add up to 703 texts
    ],
)
def test_counts_equal_the_papers_tables(real_data, name, table_1, table_7):
    gold = hf_rtf.read_dataset(real_data / name / "test.json")["triples"]
    result = hf_rtf.TripleF1().compute(predictions=gold, references=gold)
    assert result["f1"] == 1
    assert [group["texts"] for group in result["by_pattern"].values()] == table_1
    assert [group["texts"] for group in result["by_triple_count"].values()] == table_7
