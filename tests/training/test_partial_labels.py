import json

import pytest
import torch

import hf_rtf

from .. import toy

TEXT = "Ivo founded Quell, runs Tarn and lives in Dorn."
FOUNDED, RUNS = ["Ivo", "founded", "Quell"], ["Ivo", "runs", "Tarn"]


def checked_for_one(rows):
    """Each row keeps the labels of one relation, in turn."""
    names = (toy.RELATIONS[i % len(toy.RELATIONS)] for i in range(len(rows)))
    return [
        row | {"triples": [t for t in row["triples"] if t[1] == name], "complete_for": [name]}
        for row, name in zip(rows, names, strict=True)
    ]


def test_facts_that_a_row_was_not_checked_for_are_not_learned_as_false(bert, tmp_path):
    rows, scores = checked_for_one(toy.english_rows(800)), []
    for train in (rows, [row | {"complete_for": None} for row in rows]):
        model = toy.new_model(bert, rename_rate=0.0, swap_rate=0.0)
        toy.fit(model, train, tmp_path, steps=300, save_strategy="no")
        scores.append(toy.f1(model, toy.english_rows(60, seed=1)))
    assert scores[0] > 0.85 and scores[1] < 0.6


@pytest.mark.parametrize("settings", [{}, {"exclusive_tags": True}, {"architecture": "pointer"}])
def test_only_complete_or_labelled_relations_get_a_gradient(bert, settings):
    model = toy.new_model(bert, **settings)
    rows = [{"text": TEXT, "triples": [RUNS], "complete_for": ["founded"]}]
    windows = hf_rtf.prepare_splits(model, other=rows)["other"].to_list()
    model(**hf_rtf.ExtractionCollator(model.tokenizer)(windows)).loss.backward()
    layer = model.slot_tags if "architecture" in settings else model.per_relation
    moved = layer.bias.grad.view(len(toy.RELATIONS), -1).abs().sum(1) > 0
    assert moved.tolist() == [name in ("founded", "runs") for name in toy.RELATIONS]


def test_joined_windows_are_complete_for_what_all_of_them_are(bert):
    model = toy.new_model(bert, window_sentences=2, join_rate=1.0).train()
    names = [["founded", "runs"], ["runs", "lives in"], None]
    _, batch = toy.batch_of(model, [{"text": TEXT, "triples": [RUNS], "complete_for": of} for of in names])
    del batch["raw_labels"]
    *_, complete = model.augment(**batch)
    assert complete.tolist() == [[False, False, False, True], [True] * 4]


def test_dev_scores_and_the_command_judge_only_what_was_checked(trained, command, tmp_path):
    unchecked = ["Dorn", "based in", "Tarn"]
    rows = [{"text": TEXT, "triples": [FOUNDED, unchecked], "complete_for": ["founded", "runs"]}]
    model = toy.extractor(str(trained)).model
    assert len(toy.extractor(model)(TEXT)) == 3
    splits = hf_rtf.prepare_splits(model, train=toy.english_rows(8), validation=rows)
    trainer = hf_rtf.ExtractionTrainer(model, hf_rtf.training_arguments(tmp_path, model, {"train": splits["train"]}))
    dev = trainer.evaluate(splits["validation"])
    scores = json.loads(command("evaluate", "--model", trained, "--data", toy.write_jsonl(tmp_path / "t", rows)).out)
    assert (dev["eval_precision"], dev["eval_recall"]) == (scores["precision"], scores["recall"]) == (0.5, 1)


def test_a_relation_that_no_row_is_complete_for_is_refused(bert):
    rows = [{"text": TEXT, "triples": [FOUNDED, RUNS], "complete_for": [*toy.RELATIONS[:3], "Runs"]}]
    with pytest.raises(ValueError, match="No train row has 'runs' in its 'complete_for'"):
        hf_rtf.prepare_splits(toy.new_model(bert), train=rows)


def test_so_is_one_that_the_model_has_and_no_row_labels(trained):
    rows = [{"text": TEXT, "triples": [FOUNDED], "complete_for": ["founded"]}]
    with pytest.raises(ValueError, match="No train row has 'based in'"):
        hf_rtf.prepare_splits(toy.extractor(str(trained)).model, train=rows)


def test_files_keep_what_their_rows_are_complete_for(bert, tmp_path):
    rows = [{"text": "It rained.", "triples": []}, {"text": TEXT, "triples": [FOUNDED, RUNS]}]
    rows[1]["Complete_For"] = ["founded", "runs", "lives in"]
    (tmp_path / "a.csv").write_text(
        "text,subject,relation,object,Complete for\nIt rained.,,,,\n"
        f'"{TEXT}",Ivo,founded,Quell,founded\n"{TEXT}",Ivo,runs,Tarn,runs; lives in;\n'
    )
    dataset = hf_rtf.read_dataset(toy.write_jsonl(tmp_path / "a.jsonl", rows))
    assert list(dataset["complete_for"]) == [None, ["founded", "runs", "lives in"]]
    assert hf_rtf.read_dataset(tmp_path / "a.csv").to_list() == dataset.to_list()
    complete = toy.batch_of(toy.new_model(bert), dataset)[1]["complete"]
    assert torch.equal(complete, torch.tensor([[True] * 4, [False, True, True, True]]))
    with pytest.raises(ValueError, match="row 1: 'complete_for' must be a list"):
        hf_rtf.read_dataset(toy.write_jsonl(tmp_path / "b.jsonl", [rows[0] | {"complete_for": "runs"}]))
