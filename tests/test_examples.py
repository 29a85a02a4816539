import json

import hf_rtf
from examples.personnel.extract import document
from hf_rtf.data.personnel import FIELDS

from . import toy

EXAMPLES = toy.ROOT / "examples"


def test_the_extraction_script(trained_rtf):
    output = toy.python(EXAMPLES / "extract.py", trained_rtf, "Ivo founded Quell.", "Mara lives in Dorn.")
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


def test_resignations_are_joined_to_the_successions_to_their_posts():
    records = [
        toy.record("离职", 离职高管姓名="林舟", 离职高管职务="副总裁"),
        toy.record("离职", 离职高管姓名="许默", 离职高管职务="总裁", 继续担任=["董事", "顾问"]),
        toy.record("离职", 离职高管姓名="许默", 离职原因="退休"),
        toy.record("继任", 继任者姓名="唐雨", 继任者职务="公司总裁"),
        toy.record("继任", 继任者姓名="白川", 继任者职务="监事"),
    ]
    result = document("股票代码：600001股票简称：*ST青禾编号：临2020-1", records)
    assert (result["证券代码"], result["证券简称"]) == ("600001", "*ST青禾")
    assert [list(change.values()) for change in result["人事变动"]] == [
        ["林舟", "", "副总裁", "", "", "", ""],
        ["许默", "", "总裁(仍担任公司董事、顾问职务)", "退休", "唐雨", "", "公司总裁"],
        ["", "", "", "", "白川", "", "监事"],
    ]


def test_every_label_of_the_synthetic_announcements_can_be_learned(bert, caplog, tmp_path):
    toy.python(EXAMPLES / "personnel" / "synthetic.py", tmp_path / "a.jsonl", 100)
    rows = hf_rtf.read_dataset(tmp_path / "a.jsonl").filter(lambda row: len(row["text"]) < 120)
    schema = hf_rtf.record_schema(rows)
    hf_rtf.prepare_splits(toy.new_model(bert, architecture="pointer", schema=schema), train=rows)
    assert list(map(len, schema.values())) == [5, 3] and not caplog.records


def test_from_labelled_announcements_to_the_competitions_json(bert, command, tmp_path):
    change = dict.fromkeys([field for fields in FIELDS.values() for field in fields], "")
    change |= {"离职高管姓名": "林舟", "离职高管职务": "总裁", "继任者姓名": "唐雨"}
    labels = {"公告": {"证券代码": "600001", "证券简称": "青禾科技", "人事变动": [change]}}
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    (tmp_path / "公告.txt").write_text(
        "证券代码：600001 证券简称：青禾科技\n林舟辞去总裁。唐雨接任。", encoding="utf-8"
    )
    options = ["--encoder", bert, "--output", tmp_path / "model", "--epochs", 100, "--no-augmentation"]
    command("train", "--train", tmp_path / "labels.json", *options)
    assert (
        json.loads(toy.python(EXAMPLES / "personnel" / "extract.py", tmp_path / "model", tmp_path / "公告.txt"))
        == labels
    )
