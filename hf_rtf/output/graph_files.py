"""Writes a knowledge graph as GraphML, Turtle, CSV for Neo4j's importer, or a page."""

import csv
import hashlib
import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

import networkx as nx
import rdflib
from rdflib import RDF, RDFS, BNode, Literal

from .formats import GRAPH_FORMATS, format_of
from .page import show

_TERMS = rdflib.Namespace("urn:hf-rtf:")


def write_graph(graph: nx.MultiDiGraph, path: str | os.PathLike[str], format: str | None = None) -> None:
    """`format` is graphml, turtle, html, or neo4j, for which `path` is a folder. By default the suffix says which."""
    path, format = Path(path), format or format_of(Path(path))
    if format not in GRAPH_FORMATS:
        raise ValueError(f"Give a format for {path}: one of {', '.join(GRAPH_FORMATS)}.")
    if format == "neo4j":
        _write_neo4j(_flat(graph), path)
    else:
        path.write_text(graph_text(graph, format), encoding="utf-8")


def graph_text(graph: nx.MultiDiGraph, format: str) -> str:
    if format == "graphml":
        return "\n".join(nx.generate_graphml(_flat(graph), named_key_ids=True)) + "\n"
    return _rdf(graph).serialize(format="turtle") if format == "turtle" else show(graph).html


def _name(node: Any) -> str:
    """A node's name in files. It depends on the node alone, so the graphs of several runs can be merged."""
    if isinstance(node, str):
        return f"entity/{quote(node, safe='')}"
    return f"record/{hashlib.sha256(json.dumps(node).encode()).hexdigest()[:24]}"


def _flat(graph: nx.MultiDiGraph) -> nx.MultiDiGraph:
    """With names as nodes, distinct edge keys, and evidence as JSON, for the formats that hold no lists."""

    def flat(data: dict[str, Any]) -> dict[str, Any]:
        return data | ({"evidence": json.dumps(data["evidence"])} if "evidence" in data else {})

    result = nx.MultiDiGraph()
    result.add_nodes_from((_name(node), flat(data)) for node, data in graph.nodes(data=True))
    edges = enumerate(graph.edges(data=True))
    result.add_edges_from((_name(start), _name(end), f"e{i}", flat(data)) for i, (start, end, data) in edges)
    return result


def _write_neo4j(graph: nx.MultiDiGraph, folder: Path) -> None:
    def fact(data: dict[str, Any]) -> list[Any]:
        return [data.get(key) for key in ("score", "count", "evidence")]

    columns = ["score:float", "count:int", "evidence"]
    nodes = ([node, data["label"], data["kind"].title(), *fact(data)] for node, data in graph.nodes(data=True))
    edges = ([start, end, data["label"], *fact(data)] for start, end, data in graph.edges(data=True))
    folder.mkdir(exist_ok=True)
    for name, header, rows in (
        ("nodes.csv", ["id:ID", "name", ":LABEL"], nodes),
        ("relationships.csv", [":START_ID", ":END_ID", ":TYPE"], edges),
    ):
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows([[*header, *columns], *rows])


def _rdf(graph: nx.MultiDiGraph) -> rdflib.Graph:
    """A triple's evidence hangs on an rdf:Statement of it, and a record's on its node."""
    rdf = rdflib.Graph()
    rdf.bind("rtf", _TERMS)

    def term(name: str, label: str) -> rdflib.URIRef:
        rdf.add((_TERMS[name], RDFS.label, Literal(label)))
        return _TERMS[name]

    def describe(fact: Any, data: dict[str, Any]) -> None:
        rdf.add((fact, _TERMS.score, Literal(data["score"])))
        for evidence in data["evidence"]:
            rdf.add((fact, _TERMS.evidence, item := BNode()))
            for key in evidence.keys() - {"arguments"}:
                rdf.add((item, _TERMS[key], Literal(evidence[key])))

    terms = {node: term(_name(node), label) for node, label in graph.nodes(data="label")}
    for node, data in graph.nodes(data=True):
        if "evidence" in data:
            rdf.add((terms[node], RDF.type, term(f"type/{quote(data['label'], safe='')}", data["label"])))
            describe(terms[node], data)
    for start, end, data in graph.edges(data=True):
        triple = terms[start], term(f"relation/{quote(data['label'], safe='')}", data["label"]), terms[end]
        rdf.add(triple)
        if "evidence" in data:
            rdf.add((statement := BNode(), RDF.type, RDF.Statement))
            for part, value in zip((RDF.subject, RDF.predicate, RDF.object), triple, strict=True):
                rdf.add((statement, part, value))
            describe(statement, data)
    return rdf
