import json
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hf_rtf.output.journal import Journal

from .. import toy

MODEL = toy.CHECKPOINTS / "rtf-v2"


@pytest.fixture
def corpus(tmp_path):
    """A folder of several groups of documents, with a bad row among the first."""
    rows = [{"id": i, "text": row["text"] + " " * 400} for i, row in enumerate(toy.english_rows(1200))]
    rows[3]["text"] = None
    (tmp_path / "corpus").mkdir()
    toy.write_jsonl(tmp_path / "corpus" / "a.jsonl", rows)
    return tmp_path / "corpus"


def results(text):
    return [(line["id"], toy.located(line["triples"])) for line in map(json.loads, text.splitlines())]


def test_a_killed_run_finishes_with_each_document_once(command, corpus):
    expected = results(command("extract", corpus, "--model", MODEL, status=1).out)
    output = corpus / "facts.jsonl"
    arguments = ["extract", corpus, "--model", MODEL, "--output", output]
    with subprocess.Popen([Path(sys.executable).with_name("hf-rtf"), *arguments]) as process:
        while process.poll() is None and not (output.exists() and output.stat().st_size):
            time.sleep(0.002)
        process.kill()
    assert 0 < output.read_bytes().count(b"\n") < len(expected)
    for option in (["--threshold", 0.9], ["--precision", "bf16"]):
        assert "unfinished work" in command(*arguments, *option, status=1).err
    assert "row 4" in command(*arguments, status=1).err
    assert results(output.read_text()) == expected and len(expected) == 1199 and any(facts for _, facts in expected)
    assert sorted(path.name for path in corpus.iterdir()) == ["a.jsonl", "facts.jsonl"]


@pytest.mark.parametrize("suffix", ["jsonl", "graphml"])
def test_a_full_disk_is_a_clear_error_and_loses_nothing(command, corpus, tmp_path, suffix, monkeypatch):
    arguments = ["extract", corpus, "--model", MODEL, "--output"]
    command(*arguments, tmp_path / f"whole.{suffix}", status=1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, limits[1]))
    try:
        error = command(*arguments, tmp_path / f"cut.{suffix}", status=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Could not write" in error and "the same command goes on" in error
    appended, append = [], Journal.append
    monkeypatch.setattr(Journal, "append", lambda self, lines: append(self, (appended.append(x) or x for x in lines)))
    command(*arguments, tmp_path / f"cut.{suffix}", status=1)
    assert 0 < len(appended) < 900
    whole, cut = ((tmp_path / f"{name}.{suffix}").read_text() for name in ("whole", "cut"))
    assert results(whole) == results(cut) if suffix == "jsonl" else whole.count("sentence") == cut.count("sentence") > 0


def test_a_run_does_not_go_on_with_another_engine(command, tmp_path, monkeypatch):
    arguments = ["extract", "--text", "Ivo left.", "--model", MODEL, "--output", tmp_path / "facts.jsonl"]
    command("export", "--model", MODEL, "--output", tmp_path / "a.onnx")
    monkeypatch.setattr(Journal, "finish", lambda self: self.lock.release())
    command(*arguments)
    assert "unfinished work" in command(*arguments, "--onnx", tmp_path / "a.onnx", status=1).err


def test_two_runs_cannot_write_one_output(command, corpus, tmp_path):
    running = Journal(tmp_path / "facts.jsonl", "another", in_place=True, overwrite=False)
    arguments = ["extract", corpus, "--model", MODEL, "--output", running.path, "--overwrite"]
    assert "Another run is writing" in command(*arguments, status=1).err


def test_two_processes_give_the_results_of_one(command, tmp_path):
    rows = [{"id": i, "text": row["text"] + " " * 400} for i, row in enumerate(toy.english_rows(330))]
    arguments = ["extract", toy.write_jsonl(tmp_path / "a.jsonl", rows), "--model", MODEL]
    toy.launch_two("-m", "hf_rtf", *arguments, "--output", tmp_path / "b.jsonl")
    assert (tmp_path / "b.jsonl").read_text() == command(*arguments).out
