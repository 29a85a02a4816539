"""`triple_f1` and `record_f1` as metrics of the evaluate library."""

from collections.abc import Callable
from typing import Any

import datasets
import evaluate

from .records import as_records, record_f1
from .triples import as_facts, triple_f1

_STRING = datasets.Value("string")


class _FactMetric(evaluate.Metric):
    fact: Any  # the feature of one fact
    plain: Callable[..., Any]  # gives a text's facts that shape; evaluate would turn a triple's dict into its key names
    score: Callable[..., dict[str, Any]]

    def _info(self) -> evaluate.MetricInfo:
        facts = datasets.List(self.fact)
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description=self.score.__doc__,
            features=datasets.Features({"predictions": facts, "references": facts}),
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Add the predicted and gold facts of several texts."""
        super().add_batch(predictions=list(map(self.plain, predictions)), references=list(map(self.plain, references)))

    def add(self, *, prediction: Any = None, reference: Any = None) -> None:
        """Add the predicted and gold facts of one text."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(self, *, predictions: Any = None, references: Any = None, **options: Any) -> dict[str, Any]:
        return self.score(predictions, references, **options)


class TripleF1(_FactMetric):
    """Micro precision, recall and F1 of (subject, relation, object) triples."""

    fact = datasets.List(_STRING)
    plain, score = staticmethod(as_facts), staticmethod(triple_f1)


class RecordF1(_FactMetric):
    """Exact-record, role-level and best-match F1 of relations with any number of entities."""

    fact = {
        "type": _STRING,
        "arguments": datasets.List({"role": _STRING, "text": _STRING, "span": datasets.List(datasets.Value("int64"))}),
    }
    plain, score = staticmethod(as_records), staticmethod(record_f1)
