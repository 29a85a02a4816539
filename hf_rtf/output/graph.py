"""Facts as a knowledge graph, in which a repeated fact is one edge that keeps all its evidence."""

from collections.abc import Iterable
from typing import Any

import networkx as nx

from ..data.documents import Document
from .evidence import Statement, statements


def knowledge_graph(documents: str | Iterable[str | Document], results: Iterable[Any]) -> nx.MultiDiGraph:
    """The graph of what the pipeline found: `knowledge_graph(texts, pipe(texts))`, or the same with one text.

    An entity is a node, under its text. A triple is an edge, under its relation. A record is a node under a tuple,
    with an edge to each argument, under its role. Nodes have a `label` and a `kind`, and edges a `label`. A triple's
    edge and a record's node have the `evidence`, its `count`, and its best `score`.
    """
    if isinstance(documents, str):
        documents, results = [documents], [results]
    graph = nx.MultiDiGraph()
    for document, facts in zip(documents, results, strict=True):
        for statement in statements(document if isinstance(document, Document) else Document(document), facts):
            fact = _attributes(graph, statement)
            evidence = {"sentence": statement.sentence, "score": statement.score, "arguments": statement.arguments}
            fact.setdefault("evidence", []).append(statement.origin | evidence)
            fact.update(count=len(fact["evidence"]), score=max(fact.get("score", 0.0), statement.score))
    return graph


def _attributes(graph: nx.MultiDiGraph, statement: Statement) -> dict[str, Any]:
    """Those of the statement's edge or node, which is added if it is new."""
    for argument in statement.arguments:
        graph.add_node(argument["text"], label=argument["text"], kind="entity")
    if pair := statement.pair:
        graph.add_edge(*pair, key=statement.type, label=statement.type)
        return graph.edges[*pair, statement.type]
    arguments = sorted({(argument["role"], argument["text"]) for argument in statement.arguments})
    node = (statement.type, *arguments)
    graph.add_node(node, label=statement.type, kind="record")
    for role, entity in arguments:
        graph.add_edge(node, entity, key=role, label=role)
    return graph.nodes[node]
