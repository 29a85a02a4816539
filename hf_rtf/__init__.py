"""Turn text into facts. Importing this package registers its models and the "triple-extraction" task."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from .models.configuration_base import TASK
from .models.configuration_pointer import PointerConfig
from .models.configuration_rtf import RTFConfig
from .models.modeling_pointer import PointerForRelationExtraction
from .models.modeling_rtf import RTFForTripleExtraction
from .models.pipeline_extraction import TripleExtractionPipeline
from .scoring.records import record_f1
from .scoring.triples import triple_f1

if TYPE_CHECKING:
    from .data.benchmarks import RecordBenchmark, TripleBenchmark, load_dataset
    from .data.documents import read_documents
    from .data.reading import read_dataset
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


for _model in (RTFForTripleExtraction, PointerForRelationExtraction):
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    AutoModel.register(_model.config_class, _model)
PIPELINE_REGISTRY.register_pipeline(TASK, TripleExtractionPipeline, pt_model=AutoModel, type="text")
