import json

import torch

import hf_rtf
from examples.general import corpus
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


def general_data(folder):
    """The layout of the public sets, filled with toy sentences."""
    properties = {"founded": "P112", "lives in": "P551", "based in": "P159", "runs": "P127"}
    (folder / "wikidata_names.json").write_text(json.dumps({p: f"name of {p}" for p in corpus.PROPERTIES.split()}))
    for seed, source in enumerate(("redocred", "knowledgenet", "fewrel", "core", "text2kgbench", "trex")):
        lines = []
        for number, row in enumerate(toy.english_rows(60, seed)):
            text = f"Dorn Ivo Quell Danish 3 May 1990: {row['text']}"
            span = lambda name, text=text: [text.rindex(name), text.rindex(name) + len(name)]  # noqa: E731
            triples = [{"s": span(s), "r": properties[r], "o": span(o), "evidence": True} for s, r, o in row["triples"]]
            if source == "knowledgenet":
                triples = [triple | {"r": "FOUNDED_BY"} for triple in triples if triple["r"] == "P112"]
            if source == "redocred":  # names for every place of the written templates
                objects = dict.fromkeys(("P17", "P54", "P69", "P102", "P166", "P577"), (9, 14)) | {"P27": (15, 21)}
                triples += [{"s": [5, 8], "r": r, "o": o, "evidence": True} for r, o in objects.items()]
            kinds = [[0, 4, "LOC", 0], [5, 8, "PER", 1], [9, 14, "ORG", 2], [22, 32, "TIME", 3], [28, 32, "TIME", 4]]
            extra = {"doc": f"{source} {number}", "entities": kinds, "annotated_for": ["FOUNDED_BY"]}
            lines.append({"text": text, "triples": triples} | extra)
        toy.write_jsonl(folder / f"{source}.jsonl", lines)
    return folder


def test_no_held_out_sentence_trains_the_general_model(tmp_path):
    lines = [line for source in ("redocred", "knowledgenet") for line in corpus.read(general_data(tmp_path), source)]
    held = {line["text"] for line in lines if corpus.split_of(line) != "train"}
    assert held & {line["text"] for line in corpus.read(tmp_path, "fewrel")}
    trained_on = {row["text"] for rows in corpus.Corpus(tmp_path).train.values() for row in rows}
    assert trained_on and not trained_on & held


def test_the_general_model_is_stored_in_few_bytes_and_loads_in_full(bert, tmp_path):
    options = ["--teacher", bert, "--student", bert, "--teacher-epochs", 0.03, "--epochs", 0.02]
    toy.python(EXAMPLES / "general" / "train.py", general_data(tmp_path), tmp_path / "run", *options)
    model = toy.extractor(str(tmp_path / "run" / "model")).model
    assert model.dtype == torch.float32 and model.config.property_ids["name of P19"] == "P19"
    assert (tmp_path / "run" / "model" / "model.safetensors").stat().st_size < 2 * model.num_parameters()
    assert len(model.tokenizer) == model.encoder.get_input_embeddings().num_embeddings
    plain, capital = (model.tokenizer(word, add_special_tokens=False)["input_ids"] for word in ("the", "The"))
    assert plain != capital and model.tokenizer.decode(capital) == "The"


def test_the_general_models_training_reuses_only_what_has_the_same_inputs(bert, tmp_path):
    def folders_after(teacher_epochs, epochs):
        options = ["--teacher", bert, "--student", bert, "--teacher-epochs", teacher_epochs, "--epochs", epochs]
        toy.python(EXAMPLES / "general" / "train.py", general_data(tmp_path), tmp_path / "run", *options)
        return [len(list(tmp_path.glob(f"run/{name}-*"))) for name in ("teacher", "student")]

    assert folders_after(0.002, 0.002) == [1, 1]
    assert folders_after(0.002, 0.002) == [1, 1]
    assert folders_after(0.002, 0.004) == [1, 2]
    assert folders_after(0.004, 0.004) == [2, 3]
