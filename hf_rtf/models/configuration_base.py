"""The settings that every extraction model has: its encoder, and how it cuts text into windows."""

from typing import Any

from transformers import AutoConfig, PreTrainedConfig

TASK = "triple-extraction"
FORMAT_VERSION = 2
NO_AUGMENTATION = {"rename_rate": 0.0, "swap_rate": 0.0, "join_rate": 0.0}


class ExtractionConfig(PreTrainedConfig):
    """
    Args:
        encoder_config: The encoder's config, or its dict.
        encoder_name: The encoder's Hub id, for the model card.
        license: For the model card, as a Hub licence id. A model that is fine-tuned from this one keeps it.
        unit: What an entity is made of: "word", or "piece" for the tokenizer's word pieces.
            None reads as "word" until training data settles it.
        window_sentences: The most sentences read together. None reads as 1 until training data settles it.
        window_pieces: The most word pieces read together; the encoder's own limit applies too.
        threshold: The lowest score that is reported by default.
        tune_threshold: Whether training chooses `threshold` on dev data. By default it does, unless one is given.
        rename_rate: The share of training windows whose entities get new words. None until training data settles it.
        swap_rate: The share whose entities are replaced by others of their batch. None likewise.
        join_rate: The share of training batches whose windows are joined, if a window holds several sentences.
        scores: Precision, recall and F1 by the name of the data they were measured on, for the model card.
    """

    sub_configs = {"encoder_config": AutoConfig}

    format_version: int = FORMAT_VERSION
    encoder_config: Any = None
    encoder_name: str | None = None
    license: str | None = None
    unit: str | None = None
    window_sentences: int | None = None
    window_pieces: int = 192
    threshold: float = 0.5
    tune_threshold: bool | None = None
    rename_rate: float | None = None
    swap_rate: float | None = None
    join_rate: float = 0.06
    scores: dict[str, dict[str, float]] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This model has format version {self.format_version}, and this hf-rtf reads up to "
                f"{FORMAT_VERSION}. Upgrade hf-rtf."
            )
        self.format_version = FORMAT_VERSION  # a subclass has migrated its own settings by now
        if self.unit not in (None, "word", "piece"):
            raise ValueError(f"unit must be 'word' or 'piece', not {self.unit!r}.")
        if not 0 < self.threshold < 1:
            raise ValueError(f"threshold must be between 0 and 1, not {self.threshold}.")
        if self.tune_threshold is None:
            self.tune_threshold = self.threshold == ExtractionConfig.threshold
        if not all(0 <= (rate or 0) <= 1 for rate in (self.rename_rate, self.swap_rate, self.join_rate)):
            raise ValueError("rename_rate, swap_rate and join_rate must be from 0 to 1.")
        if self.window_pieces < 8 or (self.window_sentences is not None and self.window_sentences < 1):
            raise ValueError("window_pieces must be at least 8, and window_sentences at least 1.")
        if self.encoder_config is not None:
            # Always rebuilt from a dict: sharing a live config resets its encoder's attention implementation.
            given = self.encoder_config
            settings = dict(given if isinstance(given, dict) else given.to_dict())
            settings.pop("_name_or_path", None)  # may be a private local path
            self.encoder_config = AutoConfig.for_model(**settings)
        if not __name__.startswith("transformers_modules."):
            # The installed package has its own pipeline; this key would demand trust_remote_code.
            kwargs.pop("custom_pipelines", None)
        super().__post_init__(**kwargs)

    @classmethod
    def presets(cls, hidden_size: int) -> dict[str, dict[str, Any]]:
        """Named sets of settings, for an encoder of that width."""
        return {"default": {}}

    def to_dict(self) -> dict[str, Any]:
        pipelines = {TASK: {"impl": "pipeline_extraction.TripleExtractionPipeline", "pt": ["AutoModel"]}}
        return super().to_dict() | {"custom_pipelines": pipelines}
