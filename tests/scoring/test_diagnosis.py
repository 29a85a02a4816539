from hf_rtf import triple_f1
from hf_rtf.scoring.diagnosis import TrainingFacts, errors, weakest_relations

TRAINING = [[["Ivo Reed", "founded", "Quell"]], [["Mara", "runs", "Tarn"]]]


def test_novelty():
    training = TrainingFacts(TRAINING)
    assert training.novelty(("Ivo Reed", "founded", "Quell")) == "seen"
    assert training.novelty(("Ivo Reed", "founded", "Tarn")) == "partly_seen"
    assert training.novelty(("Orla", "founded", "Quell")) == "partly_seen"
    assert training.novelty(("Ivo Reed", "runs", "Quell")) == "unseen"
    assert training.novelty(("Quell", "founded", "Ivo Reed")) == "unseen"
    assert TrainingFacts(TRAINING, "partial").novelty(("Lena Reed", "founded", "Quell")) == "seen"


def test_the_kinds_of_novelty_share_out_the_counts():
    gold = [[["Ivo Reed", "founded", "Quell"], ["Orla", "runs", "Brixo"]], [["Mara", "runs", "Brixo"]]]
    predicted = [[["Ivo Reed", "founded", "Quell"], ["Mara", "runs", "Tarn"]], [["Mara", "runs", "Brixo"]] * 2]
    scores = TrainingFacts(TRAINING).scores(predicted, gold)
    assert {kind: (s["correct"], s["predicted"], s["gold"], s["texts"]) for kind, s in scores.items()} == {
        "seen": (1, 2, 1, 1),
        "partly_seen": (1, 1, 1, 1),
        "unseen": (0, 0, 1, 1),
    }


def test_a_relation_that_fails_often_is_weaker_than_one_with_a_single_slip():
    gold = [[["a", "often", "b"]]] * 20 + [[["a", "once", "b"]], [["a", "never", "b"]]]
    predicted = gold[:4] + [[]] * 17 + gold[-1:]
    weakest = weakest_relations(triple_f1(predicted, gold)["by_relation"])
    assert [(name, figures["recall"]) for name, figures in weakest.items()] == [("often", 0.2), ("once", 0)]


def test_each_error_has_its_cause():
    gold = [["a", "r", "b"], ["c", "r", "d"], ["Port Ansel", "r", "e"], ["f", "r", "g"], ["x", "r", "y"]]
    predicted = [["a", "q", "b"], ["d", "r", "c"], ["Ansel", "r", "e"], ["h", "r", "i"], ["x", "r", "y"]]
    (report,) = errors([predicted + predicted], [gold])
    for side in ("missed", "spurious"):
        assert [error["cause"] for error in report[side]] == ["relation", "direction", "boundary", "pair"]
    (report,) = errors([predicted], [gold], "partial")
    assert [error["subject"] for error in report["missed"]] == ["a", "c", "f"]
