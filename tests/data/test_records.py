import json
import runpy
import sys

import datasets
import pytest
from huggingface_hub import DatasetCard

import hf_rtf
from hf_rtf.data.alignment import place_records
from hf_rtf.data.rows import parse_row
from hf_rtf.data.sources import RECORD_SOURCES

from .. import toy
from ..toy import record

TEXT = "Ivo left."
LEFT = {"type": "left", "arguments": [{"role": "who", "text": "Ivo", "span": [0, 3]}]}
FEWFC = {"content": TEXT, "events": [{"type": "left", "mentions": [{"word": "Ivo", "span": [0, 3], "role": "who"}]}]}
DRUGS = {
    "sentence": "Ab , Cd or Ef",
    "spans": [{"text": text, "start": start, "end": start + 2} for text, start in (("Ab", 0), ("Cd", 5), ("Ef", 11))],
    "rels": [{"class": "POS", "spans": [0, 2]}],
}


@pytest.fixture
def read(tmp_path):
    return lambda *rows: hf_rtf.read_dataset(toy.write_jsonl(tmp_path / "a.jsonl", rows)).to_list()


def spelled(row):
    return [(r["type"], [(a["role"], a["text"]) for a in r["arguments"]]) for r in row["records"]]


@pytest.mark.parametrize(
    "row",
    [
        {"text": TEXT, "records": [LEFT | {"score": 0.9}]},
        {"Text": TEXT, "Records": [{"Type": "left ", "Arguments": [{"Role": "who", "Text": "Ivo ", "Span": [0, 4]}]}]},
        {"text": TEXT, "triples": None, "records": [LEFT]},
        FEWFC,
    ],
)
def test_layouts(read, row):
    assert read(row) == [{"text": TEXT, "records": [LEFT]}]


def test_triples_beside_records_become_records(read):
    triples = {"text": "Ivo left Tarn.", "triples": [["Ivo", "left", "Tarn"]]}
    pair = ("left", [("subject", "Ivo"), ("object", "Tarn")])
    assert list(map(spelled, read(triples, triples | {"records": [LEFT]}))) == [
        [pair],
        [pair, ("left", [("who", "Ivo")])],
    ]


def test_rtf_takes_records_of_a_subject_and_an_object(bert):
    model, text = toy.new_model(bert), "Ivo runs Tarn."
    rows = [{"records": [record("runs", object="Tarn", subject="Ivo")]}, {"triples": [["Ivo", "runs", "Tarn"]]}]
    as_record, as_triple = (toy.batch_of(model, [row | {"text": text}])[0] for row in rows)
    assert as_record == as_triple


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ("Ivo", "must be a list"),
        ([["left", "Ivo"]], "object with 'type' and 'arguments'"),
        ([{"arguments": LEFT["arguments"]}], "'type' is missing"),
        ([LEFT | {"arguments": []}], "has no arguments"),
        ([LEFT | {"arguments": {"who": "Ivo"}}], "list of objects with 'role' and 'text'"),
        ([record("left", who=" ")], "argument's text must be some text"),
        ([LEFT | {"arguments": [{"role": "who", "text": "Ivo", "span": [1, 2]}]}], r"text\[1:2\] is 'v'"),
    ],
)
def test_a_bad_record_is_named_with_its_row_and_cause(read, records, cause):
    with pytest.raises(ValueError, match=rf"a\.jsonl, row 2: .*{cause}"):
        read({"text": TEXT, "records": []}, {"text": TEXT, "records": records})


def test_without_offsets_a_common_entity_goes_beside_the_rarer_ones():
    text = "因退休，林舟先生和许默先生辞去董事。董事会感谢许默先生。"
    row = parse_row({"text": text, "records": [record("离职", sex="先生", post="董事", name="许默", why="退休")]})
    [[placement]] = place_records(text, row["records"])
    assert placement.spans == ((11, 13), (15, 17), (9, 11), (1, 3))


@pytest.fixture
def personnel(tmp_path):
    change = {
        "离职高管姓名": "林舟",
        "离职高管职务": "总裁、总会计师（仍担任公司董事、顾问职务）",
        "离职原因": "",
        "继任者姓名": "许 默",
    }
    (tmp_path / "labels.json").write_text(
        json.dumps({"甲.1": {"人事变动": [change]}, "乙": {"人事变动": []}}, indent=2)
    )
    wrapped = "公告\r\n青禾科技股份有限公司董事会于 2020 年 3 月 2 日接到通知，林\r\n 1 / 2\r\n\f舟辞去总裁、总会计师。"
    (tmp_path / "甲.1.txt").write_text(wrapped, encoding="utf-8-sig")
    (tmp_path / "乙.TXT").write_text("无。", encoding="utf-8")
    return tmp_path / "labels.json"


def test_the_personnel_json_with_its_texts(personnel):
    first, second = hf_rtf.read_dataset(personnel)
    assert first["text"] == "公告\n\n青禾科技股份有限公司董事会于2020年3月2日接到通知，林舟辞去总裁、总会计师。"
    posts = [("离职高管职务", "总裁"), ("离职高管职务", "总会计师"), ("继续担任", "董事"), ("继续担任", "顾问")]
    assert spelled(first) == [("离职", [("离职高管姓名", "林舟"), *posts]), ("继任", [("继任者姓名", "许默")])]
    assert second == {"text": "无。", "records": []}


def test_personnel_texts_in_another_folder(personnel, tmp_path):
    (tmp_path / "other").mkdir()
    moved = personnel.rename(tmp_path / "other" / "labels.json")
    with pytest.raises(ValueError, match=r"labels\.json, 甲\.1: there is no 甲\.1\.txt or \.pdf"):
        hf_rtf.read_dataset(moved)
    assert len(hf_rtf.read_dataset(moved, texts=tmp_path)) == 2


def test_the_real_personnel_pdf_holds_its_labels(real_data):
    [row] = hf_rtf.read_dataset(next((real_data.parent / "records" / "ccks2019").glob("*.json")))
    assert [len(record["arguments"]) for record in row["records"]] == [4]
    assert all(place_records(row["text"], row["records"]))


@pytest.fixture
def source(tmp_path):
    for part in RECORD_SOURCES["fewfc"]:
        (tmp_path / "fewfc").mkdir(exist_ok=True)
        toy.write_jsonl(tmp_path / "fewfc" / f"{part}.json", [FEWFC | {"id": part, "content": f"{TEXT} {part}"}])
    (tmp_path / "drug-combo").mkdir()
    toy.write_jsonl(tmp_path / "drug-combo" / "final_train_set.jsonl", [DRUGS])
    return tmp_path


def test_fewfc_has_the_usual_splits_only_with_their_ids(source, caplog):
    assert hf_rtf.load_dataset("fewfc", data_dir=source).num_rows == {"train": 2, "test": 2}
    assert "not those of most papers" in caplog.text
    ids = {"train": ["test_base", "train_base"], "dev": ["test_trans"], "test": ["train_trans"]}
    (source / "fewfc" / "casee_split_ids.json").write_text(json.dumps(ids))
    splits = hf_rtf.load_dataset("FewFC", data_dir=source)
    assert [[text.split()[-1] for text in rows["text"]] for rows in splits.values()] == list(ids.values())
    (source / "fewfc" / "test_base.json").unlink()
    with pytest.raises(ValueError, match="'test_base' is missing"):
        hf_rtf.load_dataset("fewfc", data_dir=source)


@pytest.mark.parametrize(("config", "type_"), [(None, "POS"), ("any", "combination")])
def test_drug_combinations(source, config, type_):
    [row] = hf_rtf.load_dataset("drug-combo", config, source)["train"]
    assert spelled(row) == [(type_, [("drug", "Ab"), ("drug", "Ef")])]


@pytest.mark.parametrize("name", RECORD_SOURCES)
def test_each_script_writes_a_folder_that_datasets_opens(name, source, monkeypatch):
    script = toy.ROOT / "dataset_scripts" / name / "build.py"
    monkeypatch.setattr(sys, "argv", [str(script), str(out := source / f"built_{name}"), "--data-dir", str(source)])
    runpy.run_path(str(script), run_name="__main__")
    written, built = datasets.load_dataset(str(out)), hf_rtf.load_dataset(name, data_dir=source)
    assert written["train"].to_list() == built["train"].to_list()
    assert DatasetCard.load(out / "README.md").data.license


@pytest.mark.parametrize(("name", "sizes"), [("fewfc", [7172, 899, 898]), ("drug_combo", [1362, 272])])
def test_the_real_files_match_their_pins_and_sizes(real_data, caplog, name, sizes):
    assert list(hf_rtf.load_dataset(name, data_dir=real_data.parent / "records").num_rows.values()) == sizes
    assert not caplog.records
