import json

import hf_rtf

from . import toy

EXAMPLES = toy.ROOT / "examples"


def test_the_extraction_script(trained):
    output = toy.python(EXAMPLES / "extract.py", trained, "Ivo founded Quell.", "Mara lives in Dorn.")
    assert toy.facts(map(json.loads, output.splitlines())) == [
        ("Ivo", "founded", "Quell"),
        ("Mara", "lives in", "Dorn"),
    ]


def test_the_trainer_script(bert, tmp_path):
    rows = toy.english_rows(16)
    data = toy.write_jsonl(tmp_path / "a.jsonl", rows)
    output = toy.python(EXAMPLES / "train_with_trainer.py", data, data, tmp_path / "model", "--encoder", bert)
    assert toy.f1(str(tmp_path / "model"), rows) > 0.95
    assert output.splitlines()[-1] == str(toy.extractor(str(tmp_path / "model"))(rows[0]["text"]))


def test_the_accelerate_loop_in_two_processes(bert, tmp_path):
    rows = toy.english_rows(31)
    data = toy.write_jsonl(tmp_path / "a.jsonl", rows)
    options = ["--encoder", bert, "--epochs", 80, "--learning-rate", 2e-3]
    output = toy.launch_two(EXAMPLES / "train_with_accelerate.py", data, data, tmp_path / "model", *options)
    best = max(float(line.split()[-1]) for line in output.splitlines() if "2 processes" in line)
    assert round(toy.f1(str(tmp_path / "model"), rows), 3) == best > 0.9


def test_every_label_of_the_sample_data_can_be_learned(bert, caplog):
    for name in ("train", "dev"):
        rows = hf_rtf.read_dataset(EXAMPLES / "data" / f"{name}.jsonl")
        windows = hf_rtf.prepare_splits(toy.new_model(bert, hf_rtf.relation_names(rows)), train=rows)["train"]
        assert sum(map(len, windows["labels"])) == sum(map(len, rows["triples"]))
    assert not caplog.records
