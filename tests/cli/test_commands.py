import json
import shutil
import subprocess
import sys
import time

import pytest
import torch
import transformers
from safetensors.torch import load_file

import hf_rtf
from hf_rtf.cli import main

from .. import toy


@pytest.fixture
def run(command):
    def run(*arguments, status=0):
        """The command's result, or its standard error if it is to fail."""
        output = command(*arguments, status=status)
        return output.err if status else json.loads(output.out)

    return run


@pytest.fixture
def data(tmp_path):
    return toy.write_jsonl(tmp_path / "train.jsonl", toy.english_rows(30))


def test_thirty_sentences_with_default_settings_are_learned(run, bert, architecture, data, tmp_path):
    run("train", "--train", data, "--encoder", bert, "--architecture", architecture, "--output", tmp_path / "model")
    assert run("evaluate", "--model", tmp_path / "model", "--data", data)["f1"] > 0.97
    assert not list((tmp_path / "model").glob("checkpoint-*"))


def test_a_benchmark_trains_on_its_own_relations_and_records_its_scores(run, bert, data, tmp_path):
    toy.write_jsonl(tmp_path / "dev.jsonl", toy.english_rows(20, seed=1))
    (tmp_path / "rel2id.json").write_text('{"unused": 0}')
    source, model = ["--dataset", "webnlg", "--data-dir", tmp_path], tmp_path / "model"
    summary = run("train", *source, "--encoder", bert, "--output", model, "--epochs", 30, "--learning-rate", 2e-3)
    scores = run("evaluate", "--model", model, *source, "--split", "validation", "--breakdown", "--record")
    assert scores["f1"] == summary["dev"]["f1"] > 0
    assert sum(kind["gold"] for kind in scores["by_novelty"].values()) == scores["gold"]
    assert set(scores["by_pattern"]) == {"Normal", "SEO", "EPO", "HTO"}
    assert transformers.AutoConfig.from_pretrained(model).relations == ["unused", *toy.RELATIONS]
    assert f"| webnlg validation | {100 * scores['precision']:.1f} |" in (model / "README.md").read_text()
    assert toy.f1(str(model), toy.english_rows(20, seed=1)) == scores["f1"]


def test_a_larger_file_without_dev_gives_up_a_tenth(run, bert, tmp_path, caplog):
    rows = [{"text": f"Ivo founded Quell in {year}.", "triples": [["Ivo", "founded", "Quell"]]} for year in range(200)]
    data = toy.write_jsonl(tmp_path / "a.jsonl", rows)
    summary = run(
        "train", "--train", data, "--encoder", bert, "--output", tmp_path / "m", "--epochs", 1, "--batch-size", 20
    )
    assert summary["steps"] == 9 and "dev" in summary and "holding out 20 texts" in caplog.text


def test_a_lost_label_is_reported_by_its_line_in_the_file(run, bert, tmp_path, caplog):
    lines = [f"Ivo founded Quell in {year}.,Ivo,founded,Quell" for year in range(250)]
    (tmp_path / "a.csv").write_text("\n".join(["text,subject,relation,object", "", *lines, "Ivo left.,Ivo,left,Dorn"]))
    run("train", "--train", tmp_path / "a.csv", "--encoder", bert, "--output", tmp_path / "m", "--epochs", 0.1)
    assert "not in the text: row 253 (Ivo, left, Dorn)" in caplog.text


def test_evaluate_options(run, trained_rtf, tmp_path):
    row = {"text": "Ivo runs North Fen Mills.", "triples": [["Ivo", "runs", "Mills"]]}
    command = ["evaluate", "--model", trained_rtf, "--data", toy.write_jsonl(tmp_path / "a.jsonl", [row])]
    assert run(*command)["f1"] == 0
    assert run(*command, "--match", "partial", "--precision", "bf16")["f1"] == 1


def test_evaluate_shows_what_is_new_and_what_is_wrong(run, trained_rtf, tmp_path):
    lines = ["text,subject,relation,object", "Ivo runs Tarn.,Ivo,runs,Tarn", "", "Mara runs Quell.,Mara,founded,Quell"]
    (data := tmp_path / "test.csv").write_text("\n".join(lines))
    train = toy.write_jsonl(tmp_path / "a.jsonl", [{"text": "Ivo runs Tarn.", "triples": [["Ivo", "runs", "Tarn"]]}])
    errors, predictions = tmp_path / "errors.jsonl", tmp_path / "predictions.jsonl"
    command = ["evaluate", "--model", trained_rtf, "--data", data, "--train", train]
    for _ in range(2):  # an earlier report is replaced
        scores = run(*command, "--errors", errors, "--predictions", predictions)
    assert [kind["f1"] for kind in scores["by_novelty"].values()] == [1, 0, 0]
    assert list(scores["weakest_relations"]) == ["founded", "runs"]
    assert predictions.read_text() == '[[0, 3, "runs", 9, 13]]\n[[0, 4, "runs", 10, 15]]\n'
    error = {"subject": "Mara", "object": "Quell", "cause": "relation", "novelty": "unseen"}
    assert json.loads(errors.read_text()) == {
        "row": 4,
        "text": "Mara runs Quell.",
        "missed": [error | {"relation": "founded"}],
        "spurious": [error | {"relation": "runs", "score": pytest.approx(0.9, abs=0.1)}],
    }
    assert "not an earlier report" in run(*command, "--errors", data, status=1)
    assert "not an earlier report" in run(
        "evaluate", "--model", trained_rtf, "--data", data, "--errors", train, status=1
    )


def test_records_train_a_pointer_model_and_are_scored_as_records(run, bert, tmp_path):
    rows = [
        {"text": f"{a} and {b} left {firm}.", "records": [toy.record("left", person=p, firm=firm) for p in (a, b)]}
        for a, b, firm in zip(toy.PEOPLE, toy.PEOPLE[1:], toy.FIRMS, strict=False)
    ]
    data, model = toy.write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "model"
    run("train", "--train", data, "--encoder", bert, "--output", model, "--epochs", 120, "--no-augmentation")
    rows[1]["records"][0] = wrong = toy.record("left", person="Mara", firm="Tarn")
    toy.write_jsonl(data, rows)
    command = ["evaluate", "--model", model, "--data", data]
    errors, predictions = tmp_path / "errors.jsonl", tmp_path / "predictions.jsonl"
    for _ in range(2):  # an earlier report is replaced
        scores = run(*command, "--errors", errors, "--predictions", predictions, "--record")
    assert (scores["f1"], scores["best_match_f1"], list(scores["weakest_relations"])) == (0.9, 0.95, ["left"])
    assert "| a.jsonl | 90.0 | 90.0 | 90.0 |" in (model / "README.md").read_text()
    report = json.loads(errors.read_text())
    assert report["row"] == 2 and hf_rtf.record_f1([report["missed"]], [[wrong]])["f1"] == 1
    assert [a["text"] for a in report["spurious"][0]["arguments"]] == ["Mara", "Brixo"]
    assert json.loads(predictions.read_text().splitlines()[0])[1]["arguments"][0]["span"] == [8, 12]
    assert run(*command, "--ignore-role", "firm")["f1"] == 1
    assert "needs the offsets" in run(*command, "--match", "span", status=1)


def test_the_papers_preset(run, bert, data, tmp_path):
    options = ["--encoder", bert, "--preset", "paper", "--epochs", 60, "--learning-rate", 2e-3]
    run("train", "--train", data, "--output", tmp_path / "model", *options)
    config = transformers.AutoConfig.from_pretrained(tmp_path / "model")
    assert (config.table_size, config.unit, config.loss_cells, config.rename_rate) == (48, "piece", None, 0)
    assert run("evaluate", "--model", tmp_path / "model", "--data", data)["f1"] > 0.8


def test_fine_tuning_on_a_new_relation(run, trained, tmp_path):
    new = [
        {"text": f"{firm} fell on {town}.", "triples": [[firm, "fell on", town]]}
        for firm in toy.FIRMS
        for town in toy.TOWNS
    ]
    data = toy.write_jsonl(tmp_path / "new.jsonl", toy.english_rows(25) + new)
    command = ["train", "--model", trained, "--train", data, "--output", tmp_path / "model", "--epochs", 30]
    assert "row 26 has the relation 'fell on'" in run(*command, status=1)
    run(*command, "--add-relations", "--no-augmentation")
    assert toy.f1(str(tmp_path / "model"), new) == 1
    assert toy.f1(str(tmp_path / "model"), toy.english_rows(50, seed=7)) > 0.95


def test_a_model_is_replaced_only_when_asked(run, bert, data, tmp_path):
    command = ["train", "--train", data, "--encoder", bert, "--output", tmp_path / "model", "--epochs", 1]
    weights = tmp_path / "model" / "model.safetensors"
    summary, written = run(*command), weights.stat().st_mtime_ns
    assert run(*command) == summary
    other = transformers.AutoModel.from_pretrained(shutil.copytree(bert, tmp_path / "other"))
    torch.nn.init.ones_(other.embeddings.LayerNorm.bias)
    other.save_pretrained(tmp_path / "other")
    assert "--overwrite" in run(*command, "--encoder", tmp_path / "other", status=1)
    data.write_text(data.read_text().replace('"runs"', '"leads"'))
    assert "--overwrite" in run(*command, status=1)
    assert weights.stat().st_mtime_ns == written
    run(
        *command,
        "--overwrite",
        "--no-convolution",
        "--no-relation-residual",
        "--no-augmentation",
        "--no-threshold-tuning",
    )
    config = transformers.AutoConfig.from_pretrained(tmp_path / "model")
    assert "leads" in config.relations and not config.use_convolution and not config.use_relation_residual
    assert config.rename_rate == config.swap_rate == config.join_rate == 0 and not config.tune_threshold


def test_a_killed_run_resumes_to_the_same_weights(run, bert, architecture, tmp_path, caplog):
    data = toy.write_jsonl(tmp_path / "train.jsonl", toy.english_rows(50))
    command = [
        "train",
        "--train",
        data,
        "--encoder",
        bert,
        "--architecture",
        architecture,
        "--epochs",
        25,
        "--output",
    ]  # checkpoints fall mid-epoch
    with subprocess.Popen([sys.executable, "-m", "hf_rtf", *map(str, command), tmp_path / "killed"]) as process:
        while process.poll() is None and not (tmp_path / "killed" / "checkpoint-36").exists():
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "killed" / "model.safetensors").exists()
    assert run(*command, tmp_path / "killed") == run(*command, tmp_path / "whole")
    assert "Resuming from" in caplog.text
    resumed, whole = (load_file(tmp_path / name / "model.safetensors") for name in ("killed", "whole"))
    torch.testing.assert_close(resumed, whole)


def test_two_processes_train_and_evaluate(run, bert, architecture, data, tmp_path):
    dev = toy.write_jsonl(tmp_path / "dev.jsonl", toy.english_rows(37, seed=1))
    options = [
        "--encoder",
        bert,
        "--architecture",
        architecture,
        "--output",
        tmp_path / "model",
        "--epochs",
        50,
        "--learning-rate",
        2e-3,
    ]
    summary = json.loads(toy.launch_two("-m", "hf_rtf", "train", "--train", data, "--dev", dev, *options))
    assert summary["steps"] == 50 * 2  # one process would take four steps an epoch
    command = ["evaluate", "--model", tmp_path / "model", "--data", dev]
    scores = run(*command)
    assert scores["f1"] == summary["dev"]["f1"] > 0.3
    assert json.loads(toy.launch_two("-m", "hf_rtf", *command)) == scores


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --train {tmp}/none.jsonl --output {tmp}/m", "none.jsonl"),
        ("train --train {tmp} --output {tmp}/m", "directory"),
        ("train --train {bad} --output {tmp}/m", "bad.jsonl, row 1"),
        ("train --train {data} --encoder {tmp}/none --output {tmp}/m", "no model folder"),
        ("train --train {data} --encoder {trained} --output {tmp}/m", "--model"),
        ("train --train {data} --encoder {bert} --output {data}", "exists"),
        ("train --train {data} --data-dir {tmp} --output {tmp}/m", "goes with --dataset"),
        ("train --train {data} --output {tmp}/m --epochs 0", "above 0"),
        ("train --train {data} --encoder {bert} --output {tmp}/m --swap-rate 50", "from 0 to 1"),
        ("train --train {records} --encoder {bert} --architecture rtf --output {tmp}/m", "--architecture pointer"),
        ("train --train {records} --encoder {bert} --no-convolution --output {tmp}/m", "RTF's"),
        ("train --train {data} --model {trained} --architecture pointer --output {tmp}/m", "not of the architecture"),
        ("evaluate --model {trained} --data {records}", "not a subject and an object"),
        ("evaluate --model {trained} --data {data} --match span", "for pointer models"),
        ("train --dataset wiki --output {tmp}/m", "no benchmark called 'wiki'"),
        ("train --output {tmp}/m", "--train --dataset"),
        ("evaluate --model {tmp}/none --data {data}", "no model folder"),
        ("evaluate --model {trained} --data {data} --errors {tmp}/none/e", "no folder"),
        ("evaluate --model {trained} --data {data} --errors {tmp}/e --predictions {tmp}/e", "a file each"),
        ("evaluate --model {bert} --data {data}", "not a trained hf-rtf model"),
        ("evaluate --model {trained} --dataset nyt --data-dir {tmp}", "no test split"),
    ],
)
def test_a_mistake_is_one_clear_line(capsys, bert, trained_rtf, data, tmp_path, command, message):
    bad = toy.write_jsonl(tmp_path / "bad.jsonl", [{"text": "Ivo"}])
    left = {"text": "Ivo left.", "records": [toy.record("left", person="Ivo")]}
    paths = {"tmp": tmp_path, "data": data, "bad": bad, "records": toy.write_jsonl(tmp_path / "records.jsonl", [left])}
    capsys.readouterr()
    with pytest.raises(SystemExit) as stop:
        sys.exit(main(command.format(**paths, bert=bert, trained=trained_rtf).split()))
    output = capsys.readouterr()
    assert stop.value.code and not output.out and "Traceback" not in output.err
    assert message in output.err.splitlines()[-1].partition("error: ")[2]
