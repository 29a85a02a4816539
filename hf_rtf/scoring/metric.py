"""`triple_f1` as a metric of the evaluate library."""

from typing import Any

import datasets
import evaluate

from .triples import as_facts, triple_f1


class TripleF1(evaluate.Metric):
    """Micro precision, recall and F1 of (subject, relation, object) triples."""

    def _info(self) -> evaluate.MetricInfo:
        triples = datasets.List(datasets.List(datasets.Value("string")))
        return evaluate.MetricInfo(
            description=TripleF1.__doc__,
            citation="",
            inputs_description=triple_f1.__doc__,
            features=datasets.Features({"predictions": triples, "references": triples}),
        )

    # Triples become lists before evaluate encodes them, which would turn a dict into its key names.

    def add_batch(self, *, predictions: Any = None, references: Any = None) -> None:
        """Add the predicted and gold triples of several texts."""
        super().add_batch(
            predictions=[as_facts(row) for row in predictions], references=[as_facts(row) for row in references]
        )

    def add(self, *, prediction: Any = None, reference: Any = None) -> None:
        """Add the predicted and gold triples of one text."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(self, *, predictions: Any = None, references: Any = None, match: str = "exact") -> dict[str, Any]:
        return triple_f1(predictions, references, match)
