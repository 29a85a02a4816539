"""What every extraction model shares: an encoder with its tokenizer, and saving a complete repository."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from huggingface_hub import HfApi
from huggingface_hub.errors import EntryNotFoundError, RevisionNotFoundError
from torch import Tensor
from transformers import AutoModel, AutoTokenizer, PreTrainedModel
from transformers.utils import cached_file

from .augmentation import Augmenter
from .configuration_base import ExtractionConfig
from .engines import without_cudnn_attention
from .logits import as_size
from .model_card import updated_card
from .pipeline_extraction import TripleExtractionPipeline

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


class ExtractionModel(PreTrainedModel):
    """A model that carries its tokenizer, as `model.tokenizer`, wherever it is saved, pushed or loaded."""

    pipeline_class = TripleExtractionPipeline  # importing it here makes it part of every copy of this code
    accepts_loss_kwargs = False  # the loss is a mean, which Trainer must scale when it accumulates gradients
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    tokenizer: Any = None

    def __init__(self, config: ExtractionConfig) -> None:
        super().__init__(config)
        if config.encoder_config is None:
            raise ValueError(f"The config has no encoder_config. Start with {type(self).__name__}.from_encoder.")
        self.encoder = AutoModel.from_config(config.encoder_config)
        if getattr(self.encoder, "pooler", None) is not None:
            self.encoder.pooler = None  # unused parameters break distributed training

    @classmethod
    def from_encoder(
        cls, name: str | os.PathLike[str], *, preset: str = "default", dropout: float | None = None, **settings: Any
    ) -> Self:
        """A new model on a pretrained bidirectional encoder. `settings` go to its config, over those of `preset`.

        `dropout` replaces the encoder's own rate. Its attention gets none, which allows the fused kernel on a CPU.
        """
        if unknown := sorted(set(settings) - set(cls.config_class.__dataclass_fields__)):
            raise TypeError(f"{cls.config_class.__name__} has no setting called {unknown[0]!r}.")
        encoder = AutoModel.from_pretrained(name, dtype=torch.float32)
        if isinstance(encoder, ExtractionModel):
            raise ValueError(f"{name} is a trained model, not an encoder. Load it with from_pretrained, or --model.")
        if encoder.config.is_encoder_decoder or any(getattr(m, "is_causal", False) for m in encoder.modules()):
            raise ValueError(f"{name} is not a bidirectional encoder. Use one like BERT, RoBERTa or ModernBERT.")
        presets = cls.config_class.presets(encoder.config.hidden_size)
        if preset not in presets:
            raise ValueError(f"There is no preset called {preset!r}. Choose from {', '.join(presets)}.")
        encoder_config = encoder.config.to_dict()
        for key, rate in encoder_config.items():
            if "dropout" in key and isinstance(rate, float):
                encoder_config[key] = 0.0 if "attention" in key else rate if dropout is None else float(dropout)
        settings = {"encoder_name": None if os.path.exists(name) else str(name)} | presets[preset] | settings
        model = cls(cls.config_class(encoder_config=encoder_config, **settings))
        weights = encoder.state_dict()
        model.encoder.load_state_dict({key: weights[key] for key in model.encoder.state_dict()})
        model.tokenizer = AutoTokenizer.from_pretrained(name)
        return model.eval()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        name = pretrained_model_name_or_path
        hub = {key: kwargs[key] for key in _HUB_OPTIONS if kwargs.get(key) is not None}
        loaded = super().from_pretrained(name, *args, **kwargs)
        model = loaded[0] if kwargs.get("output_loading_info") else loaded
        if name and cached_file(name, "tokenizer_config.json", _raise_exceptions_for_missing_entries=False, **hub):
            model.tokenizer = AutoTokenizer.from_pretrained(name, config=model.config.encoder_config, **hub)
        return loaded

    def locate(self, text: str, spans: Any, found: Any) -> list[dict[str, Any]]:
        """A text, its windows' unit spans and their scored rows, to its facts: one of the functions of locating.py."""
        raise NotImplementedError

    def fixed_labels(self) -> set[int]:
        """The first numbers of the labels whose entities augmentation must leave as they are."""
        return set()

    @cached_property
    def augmenter(self) -> Augmenter:
        return Augmenter(self.tokenizer, self.config)

    def augment(self, complete: Tensor | None = None, **batch: Any) -> Iterable[Any]:
        """`input_ids`, `unit_ids`, `attention_mask` and `labels`: varied in training, else as they are.

        Then each window's weight in the loss for what it does not label [batch], and `complete` [batch, relations].
        """
        config, ones = self.config, torch.ones(batch["input_ids"].shape[0], device=batch["input_ids"].device)
        if complete is None:
            complete = ones.bool()[:, None].expand(-1, len(config.relations))
        varies = config.rename_rate or config.swap_rate or config.join_rate
        if not (varies and self.training and batch["labels"] is not None and self.tokenizer is not None):
            return [*batch.values(), ones, complete]
        embeddings = self.encoder.get_input_embeddings().weight
        varied = self.augmenter(batch | {"complete": complete}, embeddings, self.fixed_labels())
        return [varied[name] for name in (*batch, "none_weights", "complete")]

    def encode_units(self, input_ids: Tensor, attention_mask: Tensor | None, unit_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Equation 1: a vector for each unit [batch, units, hidden], and which units are real [batch, units]."""
        # A checkpointed layer runs again in the backward pass, and must then get the same kernel.
        runs_again = self.training and any(getattr(m, "gradient_checkpointing", False) for m in self.modules())
        with without_cudnn_attention() if input_ids.is_cuda and not runs_again else nullcontext():
            pieces = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        units = torch.arange(as_size(unit_ids.max().clamp(min=0) + 1), device=unit_ids.device)
        member = unit_ids[:, None] == units[:, None]  # [batch, units, pieces]
        sizes = member.sum(-1, keepdim=True)
        # Nearly every text gives this product a new shape, for which a CPU would compile a kernel in bf16.
        wide = pieces.to(torch.promote_types(pieces.dtype, torch.float32))
        return ((member / sizes.clamp(min=1)).to(wide.dtype) @ wide).to(pieces.dtype), sizes[..., 0] > 0

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], is_main_process: bool = True, **kwargs: Any
    ) -> None:
        """Save the weights, config, tokenizer and card, and the code that runs them without hf-rtf."""
        folder = Path(save_directory)
        classes = {"AutoConfig": self.config_class, "AutoModel": self._saved_class()}
        self.config.auto_map = {auto: f"{c.__module__.split('.')[-1]}.{c.__name__}" for auto, c in classes.items()}
        push = kwargs.pop("push_to_hub", False)
        hub = {key: kwargs.pop(key) for key in ("repo_id", "private", "commit_message", "create_pr") if key in kwargs}
        folder.mkdir(parents=True, exist_ok=True)
        super().save_pretrained(folder, is_main_process=is_main_process, **kwargs)
        if not is_main_process:
            return
        for source in Path(__file__).parent.glob("[!_]*.py"):
            shutil.copyfile(source, folder / source.name)
        if self.tokenizer is not None:
            self.tokenizer.save_pretrained(folder)
        self.save_card(folder)
        if push:
            self.push_to_hub(hub.pop("repo_id", folder.name), token=kwargs.get("token"), **hub)

    def _saved_class(self) -> type:
        """The class whose code is saved: ours, even when a user has subclassed it."""
        package = __name__.rpartition(".")[0]
        return next(cls for cls in type(self).__mro__ if cls.__module__.startswith(package))

    def save_card(self, folder: str | os.PathLike[str], name: str = "path-or-hub-id", **metadata: Any) -> None:
        """Write our section of the folder's README.md, with `name` as the model's name in the usage example."""
        path = Path(folder, "README.md")
        card = updated_card(path.read_text(encoding="utf-8") if path.exists() else "", self.config, name)
        for key, value in metadata.items():
            card.data[key] = value or card.data.get(key)
        card.save(path)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = None,
        token: bool | str | None = None,
        revision: str | None = None,
        tags: list[str] | None = None,
        max_shard_size: int | str = "50GB",
        **commit: Any,
    ) -> Any:
        """Push a complete repository. `commit` takes `commit_message`, `commit_description` and `create_pr`."""
        if self.tokenizer is None:
            raise ValueError("The repository would lack a tokenizer. Set model.tokenizer first.")
        api = HfApi(token=token)
        repo_id = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        if revision is not None and not revision.startswith("refs/pr"):
            api.create_branch(repo_id, branch=revision, exist_ok=True)
        try:
            existing = Path(api.hf_hub_download(repo_id, "README.md", revision=revision)).read_text(encoding="utf-8")
        except (EntryNotFoundError, RevisionNotFoundError):
            existing = ""
        card = updated_card(existing, self.config, repo_id, [*(tags or []), *(self.model_tags or [])])
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder, max_shard_size=max_shard_size)
            card.save(Path(folder, "README.md"))
            return api.upload_folder(repo_id=repo_id, folder_path=folder, revision=revision, **commit)
