"""Importing this makes the models and the task known to transformers."""

from transformers import AutoConfig, AutoModel
from transformers.pipelines import PIPELINE_REGISTRY

from . import BUILT_IN_MODEL
from .models.configuration_base import TASK
from .models.modeling_pointer import PointerForRelationExtraction
from .models.modeling_rtf import RTFForTripleExtraction
from .models.pipeline_extraction import TripleExtractionPipeline

for _model in (RTFForTripleExtraction, PointerForRelationExtraction):
    AutoConfig.register(_model.config_class.model_type, _model.config_class)
    AutoModel.register(_model.config_class, _model)
PIPELINE_REGISTRY.register_pipeline(
    TASK, TripleExtractionPipeline, pt_model=AutoModel, default={"model": (BUILT_IN_MODEL, "main")}, type="text"
)
