"""Turn text into facts. Importing this package registers its models and the "triple-extraction" task."""

import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .scoring.records import record_f1
from .scoring.triples import triple_f1

BUILT_IN_MODEL = os.path.join(os.path.dirname(__file__), "english")  # the folder of the default model

# The command registers them itself when it runs a model, so that its help and the PDF commands start at once.
if os.path.basename(sys.argv[0] if sys.argv else "") not in ("hf-rtf", "hf-rtf.exe"):
    from . import registration  # noqa: F401

if TYPE_CHECKING:
    from .data.benchmarks import RecordBenchmark, TripleBenchmark, load_dataset
    from .data.documents import read_documents
    from .data.reading import read_dataset
    from .export.onnx_file import export_onnx
    from .models.configuration_pointer import PointerConfig
    from .models.configuration_rtf import RTFConfig
    from .models.modeling_pointer import PointerForRelationExtraction
    from .models.modeling_rtf import RTFForTripleExtraction
    from .models.pipeline_extraction import TripleExtractionPipeline
    from .output.graph import knowledge_graph
    from .output.graph_files import write_graph
    from .output.page import show, show_table
    from .pdf.drawing import draw_tables
    from .pdf.extraction import extract_tables
    from .pdf.report import extract_statements, read_report
    from .scoring.metric import RecordF1, TripleF1
    from .training.batching import ExtractionCollator
    from .training.metrics import compute_metrics
    from .training.preparation import prepare_splits, record_schema, relation_names
    from .training.trainer import ExtractionTrainer, parameter_groups, training_arguments

__all__ = [
    "BUILT_IN_MODEL",
    "ExtractionCollator",
    "ExtractionTrainer",
    "PointerConfig",
    "PointerForRelationExtraction",
    "RTFConfig",
    "RTFForTripleExtraction",
    "RecordBenchmark",
    "RecordF1",
    "TripleBenchmark",
    "TripleExtractionPipeline",
    "TripleF1",
    "compute_metrics",
    "draw_tables",
    "export_onnx",
    "extract_statements",
    "extract_tables",
    "knowledge_graph",
    "load_dataset",
    "parameter_groups",
    "prepare_splits",
    "read_dataset",
    "read_documents",
    "read_report",
    "record_f1",
    "record_schema",
    "relation_names",
    "show",
    "show_table",
    "training_arguments",
    "triple_f1",
    "write_graph",
]

# Imported on first use, so that extraction alone loads none of datasets, evaluate and the pdf extra.
_LAZY = {
    "data.benchmarks": ("RecordBenchmark", "TripleBenchmark", "load_dataset"),
    "data.documents": ("read_documents",),
    "data.reading": ("read_dataset",),
    "export.onnx_file": ("export_onnx",),
    "models.configuration_pointer": ("PointerConfig",),
    "models.configuration_rtf": ("RTFConfig",),
    "models.modeling_pointer": ("PointerForRelationExtraction",),
    "models.modeling_rtf": ("RTFForTripleExtraction",),
    "models.pipeline_extraction": ("TripleExtractionPipeline",),
    "output.graph": ("knowledge_graph",),
    "output.graph_files": ("write_graph",),
    "output.page": ("show", "show_table"),
    "pdf.drawing": ("draw_tables",),
    "pdf.extraction": ("extract_tables",),
    "pdf.report": ("extract_statements", "read_report"),
    "scoring.metric": ("RecordF1", "TripleF1"),
    "training.batching": ("ExtractionCollator",),
    "training.metrics": ("compute_metrics",),
    "training.preparation": ("prepare_splits", "record_schema", "relation_names"),
    "training.trainer": ("ExtractionTrainer", "parameter_groups", "training_arguments"),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
