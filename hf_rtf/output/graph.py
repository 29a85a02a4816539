"""Facts as a knowledge graph, in which a repeated fact is one edge that keeps all its evidence."""

import hashlib
from collections.abc import Iterable
from typing import Any

import networkx as nx

from ..data.documents import Document
from .evidence import Statement, statements

_PRONOUN_WORDS = "I me my we us our you your he him his she her it its they them their who whom whose which that this"
_PRONOUNS = {form for word in _PRONOUN_WORDS.split() for form in (word, word.title())}  # not "US" or "WHO"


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
    nodes = {argument["text"]: _node(argument["text"], statement.sentence) for argument in statement.arguments}
    for text, entity in nodes.items():
        graph.add_node(entity, label=text, kind="entity")
    if statement.pair:
        pair = [nodes[text] for text in statement.pair]
        graph.add_edge(*pair, key=statement.type, label=statement.type)
        return graph.edges[*pair, statement.type]
    arguments = sorted({(argument["role"], nodes[argument["text"]]) for argument in statement.arguments})
    node = (statement.type, *arguments)
    graph.add_node(node, label=statement.type, kind="record")
    for role, entity in arguments:
        graph.add_edge(node, entity, key=role, label=role)
    return graph.nodes[node]


def _node(text: str, sentence: str) -> str:
    """A pronoun is a node of its sentence alone, or every "She" of a corpus would be one person."""
    return f"{text} [{hashlib.sha256(sentence.encode()).hexdigest()[:12]}]" if text in _PRONOUNS else text
