"""Self-contained pages, for a browser or a notebook: a knowledge graph with its evidence, and an RTF table's scores."""

import html
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import jinja2
import networkx as nx

from ..models.pipeline_extraction import evaluating
from ..models.windows import WindowCutter, model_inputs
from .evidence import place, plain
from .layout import curves, drawn_part, place_nodes

_MOST_EVIDENCE = 20  # sentences shown for a fact
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass
class Page:
    """It has no script and loads nothing. A notebook shows it as the value of a cell."""

    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        framed = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)  # or links would leave the frame
        return f'<iframe sandbox srcdoc="{html.escape(framed)}" style="width:100%;height:640px;border:0"></iframe>'


def show(graph: nx.MultiDiGraph) -> Page:
    """A `knowledge_graph` as a picture, above each fact's sentences with their entities highlighted."""
    holders = [*((edge[:3], edge[3]) for edge in graph.edges(keys=True, data=True)), *graph.nodes(data=True)]
    ranked = sorted((item for item in holders if "evidence" in item[1]), key=lambda item: -item[1]["count"])
    numbers = {key: number for number, (key, _) in enumerate(ranked, 1)}
    part = drawn_part(graph)
    boxes, width, height = place_nodes(part, graph.nodes(data="label"))
    return Page(
        _TEMPLATES.get_template("graph.html").render(
            width=round(width),
            height=round(height),
            entities=sum(kind == "entity" for _, kind in graph.nodes(data="kind")),
            is_whole=part.number_of_edges() == graph.number_of_edges(),
            nodes=[(box, numbers.get(node)) for node, box in boxes.items()],
            edges=[(edge[2], numbers.get(edge) or numbers[edge[0]], *c) for edge, c in curves(part, boxes).items()],
            facts=[_fact(key, data, graph.nodes(data="label")) for key, data in ranked],
        )
    )


def _fact(key: Any, data: dict[str, Any], labels: Any) -> dict[str, Any]:
    own = ("sentence", "score", "arguments")
    shown = sorted(data["evidence"], key=lambda evidence: -evidence["score"])[:_MOST_EVIDENCE]
    sentences = [(list(_pieces(e)), place({k: v for k, v in e.items() if k not in own})) for e in shown]
    if "kind" in data:
        return data | {"sentences": sentences, "arguments": [(role, labels[node]) for role, node in key[1:]]}
    return data | {"sentences": sentences, "pair": [labels[node] for node in key[:2]]}


def _pieces(evidence: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """The sentence, cut wherever an argument starts or ends, with the roles that cover each piece."""
    sentence, arguments = evidence["sentence"], evidence["arguments"]
    for start, end in pairwise(sorted({0, len(sentence), *(edge for a in arguments for edge in a["span"])})):
        yield sentence[start:end], [a["role"] for a in arguments if a["span"][0] <= start < a["span"][1]]


def show_table(model: Any, text: str, relation: str) -> Page:
    """Figure 5 of the RTF paper: each tag's score in every cell of one relation's table, for each window of `text`."""
    if not hasattr(model, "tag_scores"):
        raise TypeError(f"Only an RTF model has a table, not a {type(model).__name__}.")
    if relation not in model.config.relations:
        raise ValueError(f"The model has no relation {relation!r}. See model.config.relations.")
    windows = []
    for window in WindowCutter(model.tokenizer, model.config)([text])[0]:
        inputs = model_inputs([window.input_ids], [window.unit_ids], model.tokenizer.pad_token_id)
        with evaluating(model):
            scores = model.tag_scores(**{name: tensor.to(model.device) for name, tensor in inputs.items()})
        grids = scores[0, :, :, model.config.relations.index(relation)].permute(2, 0, 1).tolist()
        windows.append(([plain(text[a:b]) for a, b in window.spans], grids))
    template = _TEMPLATES.get_template("table.html")
    return Page(template.render(relation=plain(relation), threshold=model.config.threshold, windows=windows))
