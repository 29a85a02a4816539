import csv
import html
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import networkx as nx
import pytest
import rdflib
import transformers
from rdflib import RDF, RDFS

import hf_rtf
from hf_rtf.output.layout import MOST_NODES, drawn_part, place_nodes

from .. import toy

HOSTILE = ["<script>document.title='run'</script>", "=1+1", 'a"b,c', "x> . <y\\", "林舟 &amp; ]]>", "{{ 7 * 7 }}"]


def triple(text, subject, relation, object_, score=0.9):
    spans = {
        f"{k}_span": [text.rindex(v), text.rindex(v) + len(v)] for k, v in (("subject", subject), ("object", object_))
    }
    return {"subject": subject, "relation": relation, "object": object_, "score": score} | spans


def graph_of(facts):
    texts = [f"{subject} and {object_}\0\x1b" for subject, _, object_ in facts]
    return hf_rtf.knowledge_graph(texts, ([triple(text, *fact)] for text, fact in zip(texts, facts, strict=True)))


@pytest.fixture
def facts():
    return {(name, name, "Quell") for name in HOSTILE} | {("Ivo", "runs", "Quell"), ("Ivo", "owns", "Quell")}


@pytest.fixture
def records():
    text = "Ivo and Mara founded Quell and Brixo."
    return hf_rtf.knowledge_graph(text, toy.extractor(str(toy.CHECKPOINTS / "pointer-v2"))(text))


def test_a_repeated_fact_is_one_edge_with_all_its_evidence():
    texts = ["It rained. Ivo runs Fen Mills. Then it stopped.", "Ivo  runs Fen\nMills."]
    found = [[triple(texts[0], "Ivo", "runs", "Fen Mills", 0.6)], [triple(texts[1], "Ivo", "runs", "Fen\nMills")]]
    [(*edge, data)] = hf_rtf.knowledge_graph(texts, found).edges(keys=True, data=True)
    assert (edge, data["count"], data["score"]) == (["Ivo", "Fen Mills", "runs"], 2, 0.9)
    assert [evidence["sentence"] for evidence in data["evidence"]] == ["Ivo runs Fen Mills.", "Ivo  runs Fen Mills."]
    assert [argument["span"] for argument in data["evidence"][0]["arguments"]] == [[0, 3], [9, 18]]


def test_evidence_from_an_endless_sentence_is_cut_around_the_fact():
    text = f"{'day ' * 5000}Ivo runs Tarn{' day' * 5000}"
    graph = hf_rtf.knowledge_graph(text, [triple(text, "Ivo", "runs", "Tarn")])
    [evidence] = graph.edges["Ivo", "Tarn", "runs"]["evidence"]
    assert len(evidence["sentence"]) < 700 and evidence["sentence"][slice(*evidence["arguments"][1]["span"])] == "Tarn"


def test_a_record_is_a_node_with_an_edge_for_each_argument(records):
    nodes = [node for node, kind in records.nodes(data="kind") if kind == "record"]
    assert [sorted((role, end) for _, end, role in records.edges(node, keys=True)) for node in nodes] == [
        [("firm", "Brixo"), ("firm", "Quell"), ("founder", name)] for name in ("Ivo", "Mara")
    ]


def test_graphml_reads_back(facts, tmp_path):
    hf_rtf.write_graph(graph_of(facts), tmp_path / "a.GraphML")
    graph = nx.read_graphml(tmp_path / "a.GraphML")
    names = dict(graph.nodes(data="label"))
    assert {(names[a], label, names[b]) for a, b, label in graph.edges(data="label")} == facts
    assert all(json.loads(e)[0]["sentence"] == f"{names[a]} and Quell" for a, _, e in graph.edges(data="evidence"))


def test_turtle_reads_back(facts, tmp_path):
    hf_rtf.write_graph(graph_of(facts), tmp_path / "a.ttl")
    rdf, terms = rdflib.Graph().parse(tmp_path / "a.ttl"), rdflib.Namespace("urn:hf-rtf:")
    found = set()
    for statement in rdf.subjects(RDF.type, RDF.Statement):
        parts = tuple(rdf.value(statement, part) for part in (RDF.subject, RDF.predicate, RDF.object))
        found.add(names := tuple(str(rdf.value(part, RDFS.label)) for part in parts))
        assert parts in rdf
        assert str(rdf.value(rdf.value(statement, terms.evidence), terms.sentence)) == f"{names[0]} and Quell"
    assert found == facts


def test_neo4js_files_read_back(facts, tmp_path):
    hf_rtf.write_graph(graph_of(facts), tmp_path, "neo4j")
    nodes, edges = (
        list(csv.DictReader((tmp_path / f"{name}.csv").read_text(encoding="utf-8").splitlines()))
        for name in ("nodes", "relationships")
    )
    names = {node["id:ID"]: node["name"] for node in nodes}
    assert {(names[edge[":START_ID"]], edge[":TYPE"], names[edge[":END_ID"]]) for edge in edges} == facts
    assert {edge["count:int"] for edge in edges} == {"1"} and {node[":LABEL"] for node in nodes} == {"Entity"}


def test_records_and_an_empty_graph_in_every_format(records, tmp_path):
    for name, graph in {"empty": graph_of([]), "records": records}.items():
        for format in ("graphml", "turtle", "neo4j", "html"):
            hf_rtf.write_graph(graph, tmp_path / f"{name}-{format}", format)
        assert nx.read_graphml(tmp_path / f"{name}-graphml").size() == graph.size()
    query = "SELECT ?n { ?r a/rdfs:label 'founding'; <urn:hf-rtf:relation/founder>/rdfs:label ?n; rtf:evidence ?e }"
    rdf = rdflib.Graph().parse(tmp_path / "records-turtle", format="turtle")
    assert sorted(str(name) for [name] in rdf.query(query)) == ["Ivo", "Mara"]
    assert (tmp_path / "records-html").read_text(encoding="utf-8").count('<mark title="founder">') == 2
    with pytest.raises(ValueError, match="Give a format"):
        hf_rtf.write_graph(records, tmp_path / "a.png")


def test_a_large_graph_draws_its_best_connected_part_and_lists_all():
    graph = graph_of([(f"a{i}", "runs", f"b{i}") for i in range(200)] + [("Hub", "runs", f"c{i}") for i in range(12)])
    part, page = drawn_part(graph), hf_rtf.show(graph).html
    assert MOST_NODES - 2 < len(part) <= MOST_NODES and part.degree("Hub") == 12
    assert page.count("<section") == 212 and "best-connected" in page
    boxes, width, height = place_nodes(part, graph.nodes(data="label"))
    assert all(box.half_width < box.x < width - box.half_width and 0 < box.y < height for box in boxes.values())


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.marked, self.links, self.ids = [], [], set(), set()
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links |= {value for name, value in attributes if name in ("href", "src")}
        self.ids |= {f"#{value}" for name, value in attributes if name == "id"}

    def handle_data(self, data):
        if self.tags and self.tags[-1] == "mark":
            self.marked.append(data)
            self.tags.append("text")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_a_browser_the_page_shows_users_text_as_text(facts, tmp_path):
    hf_rtf.write_graph(graph_of(facts), tmp_path / "a.html")
    flags = "headless no-sandbox disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags = [f"--{flag}" for flag in [*flags.split(), "disable-component-update", "dump-dom"]]
    command = ["chromium", *flags, f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "a.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    page = Elements(shown)
    assert set(page.marked) == {*HOSTILE, "Ivo", "Quell"}
    assert "script" not in page.tags and "<title>Knowledge graph</title>" in shown
    assert page.tags.count("rect") == 8 and len(page.links) == 8 and page.links <= page.ids


def test_a_notebook_gets_the_page_in_a_sandbox(facts):
    page = hf_rtf.show(graph_of(facts))
    framed = re.fullmatch(r'<iframe sandbox srcdoc="([^"<]*)"[^<]*></iframe>', page._repr_html_())
    assert html.unescape(framed[1]).replace('<base href="about:srcdoc">', "") == page.html


def test_the_table_shows_a_triples_corners():
    model = transformers.AutoModel.from_pretrained(toy.CHECKPOINTS / "rtf-v2")

    def tagged(relation):
        cells = re.findall("<td.*?>", hf_rtf.show_table(model, "Ana de la Roca runs North Fen Mills.", relation).html)
        return [(i // 81, i % 81 // 9, i % 9) for i, cell in enumerate(cells) if "tagged" in cell]

    assert tagged("runs") == [(0, 0, 5), (1, 3, 7)] and tagged("founded") == []
    with pytest.raises(ValueError, match="no relation 'owns'"):
        tagged("owns")
    pages = [hf_rtf.show_table(model.train(mode), "Ivo runs Tarn.", "runs").html for mode in (False, True)]
    assert pages[0] == pages[1] and model.training


def test_the_pronouns_of_two_sentences_are_two_nodes():
    graph = graph_of(
        [("She", "lives in", "Dorn"), ("She", "lives in", "Velm"), ("US", "a", "Dorn"), ("US", "a", "Velm")]
    )
    labels = graph.nodes(data="label")
    assert sorted((labels[node], degree) for node, degree in graph.out_degree if degree) == [
        ("She", 1),
        ("She", 1),
        ("US", 2),
    ]
    assert "She [" not in hf_rtf.show(graph).html
