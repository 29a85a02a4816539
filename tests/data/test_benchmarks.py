import json
import runpy
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler
from socketserver import BaseRequestHandler

import datasets
import pytest
from huggingface_hub import DatasetCard

import hf_rtf
from hf_rtf.data.sources import SOURCES, Pinned

from .. import toy
from ..hub import serve


def write_benchmark(folder, names=("train_triples", "val_triples", "test_triples"), text="Ivo founded Quell ."):
    folder.mkdir(exist_ok=True)
    for count, name in enumerate(names, 1):
        (folder / f"{name}.json").write_text(
            json.dumps([{"text": text, "triple_list": [["Ivo", "founded", "Quell"]]}] * count)
        )
    (folder / "rel2id.json").write_text(json.dumps({"runs": 1, "founded": 0}))
    return folder


@pytest.fixture
def published(tmp_path, monkeypatch):
    """Points every benchmark's pins at a loopback server, and returns the folder that it serves."""
    folder = write_benchmark(
        tmp_path / "served", ["train", "validation", "test"], f"Ivo founded Quell in {tmp_path.name}"
    )
    (folder / "rel2id.json").rename(folder / "relations.json")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    with serve(partial(SimpleHTTPRequestHandler, directory=folder)) as address:
        pins = {
            path.stem: Pinned(
                f"{address}/{path.name}", subprocess.check_output(["git", "hash-object", path], text=True).strip()
            )
            for path in folder.iterdir()
        }
        for name, parts in list(SOURCES.items()):
            monkeypatch.setitem(SOURCES, name, {part: pins[part] for part in parts})
        yield folder


@pytest.mark.parametrize("name", SOURCES)
def test_pinned_downloads(published, name):
    splits = hf_rtf.load_dataset(name)
    assert splits.num_rows == {"train": 1, "validation": 2, "test": 3}
    assert toy.facts(splits["test"][0]["triples"]) == [("Ivo", "founded", "Quell")]
    assert hf_rtf.TripleBenchmark(name).relations() == ([] if name == "conll04" else ["founded", "runs"])


def test_streaming(published):
    assert len(list(hf_rtf.TripleBenchmark("nyt").as_streaming_dataset()["test"])) == 3


def test_a_download_that_differs_from_its_pin_is_refused_and_not_kept(published):
    original = (published / "test.json").read_bytes()
    (published / "test.json").write_bytes(original + b" ")
    with pytest.raises(ValueError, match=r"test\.json does not match its pinned checksum"):
        hf_rtf.load_dataset("webnlg")
    (published / "test.json").write_bytes(original)
    assert len(hf_rtf.load_dataset("webnlg")["test"]) == 3


def test_a_failed_download_names_the_way_out(published):
    (published / "train.json").unlink()
    with pytest.raises(ConnectionError, match="data dir"):
        hf_rtf.load_dataset("webnlg")


@pytest.mark.parametrize(
    "names", [("WebNLG*",), ("webnlg", "star"), ("webnlg", "webnlg_star"), ("webnlg-star", "default")]
)
def test_spellings_of_a_name(tmp_path, names):
    write_benchmark(tmp_path / "webnlg_star")
    assert hf_rtf.load_dataset(*names, data_dir=tmp_path)["train"].config_name == "webnlg_star"


def test_a_connection_that_drops_names_the_way_out(published, monkeypatch):
    with serve(BaseRequestHandler) as address:  # hangs up at once
        monkeypatch.setitem(SOURCES["nyt"], "train", Pinned(f"{address}/train.json", ""))
        with pytest.raises(ConnectionError, match="data dir"):
            hf_rtf.load_dataset("nyt")


def test_a_second_load_sees_an_edit(tmp_path):
    for text in ("Ivo founded Quell .", "Ivo started Quell ."):
        assert hf_rtf.load_dataset("nyt", data_dir=write_benchmark(tmp_path, text=text))["train"][0]["text"] == text


@pytest.mark.parametrize("shape", [lambda ids: ids, lambda ids: [ids], lambda ids: [{"0": "b", "1": "a"}, ids]])
def test_the_three_shapes_of_rel2id(tmp_path, shape):
    (write_benchmark(tmp_path) / "rel2id.json").write_text(json.dumps(shape({"a": 1, "b": 0})))
    assert hf_rtf.TripleBenchmark("nyt", tmp_path).relations() == ["b", "a"]


def test_mistakes_are_named(tmp_path):
    with pytest.raises(ValueError, match="Choose from nyt"):
        hf_rtf.load_dataset("wiki")
    with pytest.raises(FileNotFoundError, match="no JSON or CSV file"):
        hf_rtf.load_dataset("nyt", data_dir=tmp_path)
    (write_benchmark(tmp_path) / "test_triples.json").write_text('[{"text": "Ivo"}]')
    with pytest.raises(ValueError, match=r"test_triples\.json, row 1"):
        hf_rtf.load_dataset("nyt", data_dir=tmp_path)
    (tmp_path / "train.csv").touch()
    with pytest.raises(ValueError, match="more than one train file"):
        hf_rtf.load_dataset("nyt", data_dir=tmp_path)


@pytest.mark.parametrize("name", SOURCES)
def test_each_script_writes_a_folder_that_datasets_opens(name, tmp_path, monkeypatch):
    source = write_benchmark(tmp_path / "source", ["dev", "test"])
    script = toy.ROOT / "dataset_scripts" / name / "build.py"
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path / "out"), "--data-dir", str(source)])
    runpy.run_path(str(script), run_name="__main__")
    written, built = datasets.load_dataset(str(tmp_path / "out")), hf_rtf.load_dataset(name, data_dir=source)
    assert {split: rows.to_list() for split, rows in written.items()} == {
        split: rows.to_list() for split, rows in built.items()
    }
    assert DatasetCard.load(tmp_path / "out" / "README.md").data.license


@pytest.mark.parametrize(
    ("name", "sizes", "relations", "differing"),
    [
        ("webnlg", [5019, 500, 703], 216, []),
        ("webnlg_star", [5019, 500, 703], 171, []),
        ("webnlg_r", [5019, 500, 703], 216, ["train_reconstructed.json"]),
        ("nyt", [5000, 5000], 24, []),
        ("nyt_star", [4999, 5000], 24, []),
        ("conll04", [922, 231, 288], 0, []),
    ],
)
def test_the_real_files_match_their_pins_and_sizes(real_data, caplog, name, sizes, relations, differing):
    assert len(hf_rtf.TripleBenchmark(name, real_data / name).relations()) == relations
    assert [record.args[0].name for record in caplog.records if "differs" in record.msg] == differing
    assert list(hf_rtf.load_dataset(name, data_dir=real_data / name).num_rows.values()) == sizes
