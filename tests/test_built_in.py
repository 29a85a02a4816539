import json
import shutil
import zipfile
from pathlib import Path

import pytest
import transformers

import hf_rtf

from . import toy

FOLDER = Path(hf_rtf.BUILT_IN_MODEL)
CURIE = "Marie Curie was born in Warsaw."


@pytest.fixture(scope="module")
def english():
    return transformers.pipeline("triple-extraction")


def test_the_pipeline_and_the_command_need_no_model(english, command):
    found = english(CURIE)
    assert toy.facts(found) == [("Marie Curie", "place of birth", "Warsaw")]
    assert toy.located(json.loads(command("extract", "--text", CURIE).out)["triples"]) == toy.located(found)


@pytest.mark.parametrize(
    "text",
    ["The kettle had only just boiled.", "Nils Orrevik phoned Carla Dunmore.", "Nils Orrevik was not born in Warsaw."],
)
def test_it_says_nothing_where_no_fact_is_stated(english, text):
    assert english(text) == []


def test_it_gives_a_name_once_and_whole(english):
    found = english('"Hey Jude" is a song by the Beatles, released in 1968 on Apple Records.', threshold=0.2)
    assert sum(triple["relation"] == "performer" for triple in found) == 1
    found = english("Edda Lorimer won the Nobel Prize in Literature in 1982.")
    assert toy.facts(found) == [("Edda Lorimer", "award received", "Nobel Prize in Literature")]


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_it_reads_text_in_one_letter_case(english, case):
    assert toy.facts(english(case(CURIE))) == [(case("Marie Curie"), "place of birth", case("Warsaw"))]


def test_it_keeps_its_score_on_the_dev_sentences(command):
    scores = json.loads(command("evaluate", "--data", toy.ROOT / "benchmarks/data/new_sentences_dev.jsonl").out)
    assert scores["precision"] > 0.9 and scores["recall"] > 0.9


def test_its_card_names_every_relation_with_its_property(english):
    config, card = english.model.config, " ".join((FOLDER / "README.md").read_text(encoding="utf-8").split())
    assert set(config.property_ids) == set(config.relations) and config.property_ids["founded by"] == "P112"
    assert [name for name, id_ in config.property_ids.items() if f"{name} ({id_})" not in card] == []


def test_a_model_tuned_from_it_keeps_its_licence(command, tmp_path, caplog):
    rows = toy.write_jsonl(tmp_path / "rows.jsonl", toy.english_rows(8))
    command(
        "train", "--model", "built-in", "--add-relations", "--train", rows, "--epochs", 1, "--output", tmp_path / "m"
    )
    assert "license: cc-by-sa-4.0" in (tmp_path / "m" / "README.md").read_text()
    assert "no example of 74 of the model's relations" in caplog.text


def test_a_wheel_holds_all_of_it_within_50_megabytes(tmp_path):
    shutil.copytree(toy.ROOT / "hf_rtf", tmp_path / "hf_rtf")
    shutil.copy(toy.ROOT / "pyproject.toml", tmp_path)
    shutil.copy(toy.ROOT / "README.md", tmp_path)
    toy.python("-c", "from setuptools.build_meta import build_wheel; build_wheel('dist')", cwd=tmp_path)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        sizes = {Path(file.filename).name: file.file_size for file in wheel.filelist if "/english/" in file.filename}
    assert set(sizes) == {file.name for file in FOLDER.iterdir()} and sum(sizes.values()) <= 50_000_000
