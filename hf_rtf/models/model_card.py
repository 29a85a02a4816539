"""The model card. Only its marked section is ours: whatever a user writes around it is kept."""

import json
from collections.abc import Iterable
from typing import Any

import regex
from huggingface_hub import ModelCard

from .configuration_base import TASK

_START, _END = "<!-- hf-rtf: this section is rewritten on every save -->", "<!-- hf-rtf: end -->"
_BODY = """\
# {title}

This model finds {facts} in text of any length, with character offsets and scores.

## Usage

With the hf-rtf package installed:

```python
import hf_rtf
from transformers import pipeline

pipe = pipeline("{task}", model={name})
pipe("Your text.")  # a list of {fields}
```

Without it, `pip install transformers torch sentencex`, leave out `import hf_rtf`, and pass
`trust_remote_code=True` to run the code in this repository.

## Scores

{scores}

Expect lower scores on names and kinds of text that the training data lacks.

## Relations

```json
{relations}
```"""

_TRIPLES = {
    "title": "Triple extraction with RTF",
    "facts": "(subject, relation, object) facts",
    "fields": "subject, relation, object, score, subject_span, object_span",
}
_RECORDS = {
    "title": "Record extraction with a pointer network",
    "facts": "relations with any number of entities",
    "fields": "type, score, arguments (each a role, text, span)",
}


def updated_card(existing: str, config: Any, name: str, tags: Iterable[str] = ()) -> ModelCard:
    """`existing` (which may be empty) with the usage, scores and relations of the model called `name`."""
    card = ModelCard(existing or "---\nlibrary_name: transformers\n---\n")
    card.data["library_name"] = "transformers"
    card.data["tags"] = list(
        dict.fromkeys([*(card.data.get("tags") or []), *tags, "hf-rtf", TASK, "relation-extraction"])
    )
    card.data["base_model"] = config.encoder_name or card.data.get("base_model")
    card.data["license"] = card.data.get("license") or config.license
    schema = getattr(config, "schema", None)
    body = _BODY.format(
        **_RECORDS if schema else _TRIPLES,
        task=TASK,
        name=json.dumps(name, ensure_ascii=False),
        scores=_score_table(config.scores),
        relations=json.dumps(schema or config.relations, ensure_ascii=False),
    )
    before, _, rest = card.text.partition(_START)
    card.text = f"{before}{_START}\n{body}\n{_END}{rest.rpartition(_END)[2]}"
    return card


def _score_table(scores: dict[str, dict[str, float]] | None) -> str:
    if not scores:
        return "No scores were recorded for these weights."
    lines = ["Micro-averaged, exact match, in percent.", "", "| Data | Precision | Recall | F1 |", "| --- " * 4 + "|"]
    for data, values in scores.items():
        cells = [regex.sub(r"[|<>\[\]*_`\\]", r"\\\g<0>", " ".join(data.split()))]
        cells += [f"{100 * values[key]:.1f}" for key in ("precision", "recall", "f1")]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
