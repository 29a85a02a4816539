import csv
import io
import json

import networkx as nx
import pytest

import hf_rtf

from .. import toy
from ..pdf.pages import Pdf

TEXT, FACT = "Ivo founded Quell.", ("Ivo", "founded", "Quell")


@pytest.fixture
def extract(command, trained):
    return lambda *arguments, status=0: command("extract", "--model", trained, *arguments, status=status)


def found(line):
    return toy.facts(line["triples"] if "triples" in line else line["records"])


def test_a_line_for_each_document_that_can_be_trained_on(extract, tmp_path):
    rows = toy.write_jsonl(tmp_path / "a.jsonl", [{"text": "", "id": 7}, {"text": "Mara runs Tarn."}])
    extract(rows, "--text", TEXT, "--output", tmp_path / "facts.jsonl")
    lines = list(map(json.loads, (tmp_path / "facts.jsonl").read_text().splitlines()))
    assert list(map(found, lines)) == [[FACT], [], [("Mara", "runs", "Tarn")]]
    assert (lines[1]["source"], lines[1]["row"], lines[1]["id"]) == (str(rows), 1, 7)
    assert hf_rtf.relation_names(hf_rtf.read_dataset(tmp_path / "facts.jsonl")) == ["founded", "runs"]


def test_standard_input_and_a_filter(extract, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"\ufeff{TEXT} Mara runs Tarn.".encode())))
    assert found(json.loads(extract("--relation", "founded").out)) == [FACT]


def test_a_fact_from_a_pdf_crosses_a_line_and_knows_its_page(extract, tmp_path):
    pdf = Pdf(tmp_path / "a.pdf").text(72, 80, "The day was long.")
    pdf.canvas.showPage()
    pdf.text(72, 80, "The day was long and grey while rain fell Lena").text(72, 92, "Voss runs Tarn.").canvas.save()
    line = json.loads(extract(tmp_path).out)
    assert found(line) == [("Lena Voss", "runs", "Tarn")] and (line.get("triples") or line["records"])[0]["page"] == 2


def test_a_bad_row_is_reported_and_the_rest_go_on(extract, tmp_path):
    (tmp_path / "a.jsonl").write_text(f'{{"text": null}}\n"{TEXT} \\ud800"')
    output = extract(tmp_path / "a.jsonl", status=1)
    assert "a.jsonl, row 1: 'text' must be a string" in output.err
    assert found(json.loads(output.out)) == [FACT] and json.loads(output.out)["text"].endswith("\ud800")


def test_csv_and_the_table_keep_text_as_text(extract, architecture, tmp_path):
    data = toy.write_jsonl(tmp_path / "a.jsonl", [{"text": TEXT, "id": "=[red]1\x1b[2J"}])
    rows = list(csv.DictReader(io.StringIO(extract(data, "--format", "CSV").out)))
    assert {(row["id"][:2], row["text"]) for row in rows} == {("'=", TEXT)}
    if architecture == "rtf":
        assert toy.facts(rows) == [FACT]
    else:
        assert [(row["record"], row["role"], row["entity"]) for row in rows] == [
            ("1", "subject", "Ivo"),
            ("1", "object", "Quell"),
        ]
    table = extract(data, "--format", "table").out
    assert "Ivo│founded│Quell" in table.replace(" ", "") and "=[red]1" in "".join(table.split()) and "\x1b" not in table
    assert extract("--text", "rain fell.", "--format", "table").out == "No facts found.\n"


def test_the_command_and_python_give_the_same_graph(extract, pipe, tmp_path):
    data = toy.write_jsonl(tmp_path / "a.jsonl", toy.english_rows(30))
    documents = list(hf_rtf.read_documents(data))
    graph = hf_rtf.knowledge_graph(documents, pipe([document.text for document in documents]))
    hf_rtf.write_graph(graph, tmp_path / "a.graphml")
    assert extract(data, "--format", "graphml").out == (tmp_path / "a.graphml").read_text()
    assert max(count for *_, count in nx.read_graphml(tmp_path / "a.graphml").edges(data="count")) > 1
    extract(data, "--output", tmp_path / "a.html")
    assert (tmp_path / "a.html").read_text(encoding="utf-8") == hf_rtf.show(graph).html


def test_nothing_is_written_over_unasked(extract, tmp_path):
    (data := tmp_path / "a.txt").write_text(TEXT)
    (output := tmp_path / "b.csv").write_text("mine")
    assert "--overwrite" in extract(data, "--output", output, status=1).err
    assert "files to read" in extract(tmp_path, "--output", output, "--overwrite", status=1).err
    assert "no file or folder" in extract(tmp_path / "none", "--output", output, "--overwrite", status=1).err
    assert "no relation" in extract(data, "--relation", "x", "--output", output, "--overwrite", status=1).err
    assert "needs --output" in extract(data, "--format", "neo4j", status=1).err
    assert output.read_text() == "mine"
    extract(data, "--output", output, "--overwrite")
    assert "founded" in output.read_text(encoding="utf-8-sig")
