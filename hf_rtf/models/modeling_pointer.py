"""The pointer model for relations with any number of entities (Hou, Zhou and Tong).

It tags the entities of each record type (entities.py), and then links them into records (paths.py).
Records come and go as rows of arguments, laid out as in locating.py.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import initialization
from transformers.utils import ModelOutput

from .configuration_pointer import PointerConfig, checked_schema
from .entities import TAGS, EntityEncoder, best_entities, occurrence_index, tag_entities
from .locating import argument_key, locate_records
from .logits import binary_loss
from .modeling_base import ExtractionModel
from .paths import Pointer, Sequences
from .recurrent import BiLSTM
from .windows import PADDING

MAX_ARGUMENTS = 512  # of all records in a window; past that, the best records are kept
ENTITY_SLACK = 0.5  # the pointer can still pass over an entity, so it gets those this far below the threshold's logit
_NONE_BIAS = 6.0  # nearly every tag is O, so a new model starts out saying so
_GOLD_WEIGHT = 2.0
_FALSE_ENTITIES = 3  # in training, the pointer also meets a window's likeliest false entities, up to this many


@dataclass
class PointerOutput(ModelOutput):
    """`arguments` [batch, count, 3], and the `scores` [batch, count] of their records. In training, only `loss`."""

    loss: Tensor | None = None
    arguments: Tensor | None = None
    scores: Tensor | None = None


class PointerForRelationExtraction(ExtractionModel):
    """Start one with `from_encoder(name, schema={type: [roles]})`."""

    config: PointerConfig
    config_class = PointerConfig

    def __init__(self, config: PointerConfig) -> None:
        super().__init__(config)
        if not config.schema:
            raise ValueError("A pointer model needs at least one record type: pass schema={type: [roles]}.")
        hidden, size = config.encoder_config.hidden_size, config.entity_size
        self.recurrent = BiLSTM(hidden, size)
        # A tag's logit is a part that its role has in every record type, plus a part of its own.
        self.role_tags = nn.Linear(hidden + size, len(config.roles) * len(TAGS), bias=False)
        self.slot_tags = nn.Linear(hidden + size, len(config.slots) * len(TAGS))
        self.entities = EntityEncoder(hidden + size, size, len(config.slots))
        self.pointer = Pointer(size)
        self.post_init()

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if module is self.slot_tags:
            initialization.zeros_(module.weight)
            initialization.constant_(module.bias, -_NONE_BIAS)
        if module in (self.entities.slot, self.pointer.marks, self.pointer.standing, self.pointer.role_taken):
            initialization.normal_(module.weight, std=0.5)  # else the entities' vectors drown them for a long time
        if module in (self.pointer.entity, self.pointer.score):
            initialization.normal_(module.weight, std=module.in_features**-0.5)

    def add_relations(self, schema: Mapping[str, Iterable[str]]) -> None:
        """Extend the model by the types and roles of `schema` that it lacks. Those it has keep their weights."""
        config, added = self.config, checked_schema(schema)
        slots, roles = config.slots, config.roles
        config.schema = checked_schema(config.schema | {t: [*config.schema.get(t, ()), *added[t]] for t in added})
        self.role_tags.weight = _regrouped(self.role_tags.weight, roles, config.roles)
        self.slot_tags.weight = _regrouped(self.slot_tags.weight, slots, config.slots)
        # Twice the usual bias, or a new slot would fire wherever its role does in other types.
        self.slot_tags.bias = _regrouped(self.slot_tags.bias, slots, config.slots, -2 * _NONE_BIAS)
        self.entities.slot.weight = _regrouped(self.entities.slot.weight, slots, config.slots)
        self.entities.slot.num_embeddings = len(config.slots)
        for layer in (self.role_tags, self.slot_tags):
            layer.out_features = len(layer.weight)

    def fixed_labels(self) -> set[int]:
        slots = [i for i, (_, role) in enumerate(self.config.slots) if role in self.config.fixed_roles]
        return {argument_key(slot, opens) for slot in slots for opens in (False, True)}

    def locate(self, text: str, spans: Any, found: Any) -> list[dict[str, Any]]:
        return locate_records(text, spans, found, self.config.slots)

    def forward(
        self,
        input_ids: Tensor,
        unit_ids: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        raw_labels: Tensor | None = None,
        threshold: float | None = None,
        complete: Tensor | None = None,
    ) -> PointerOutput:
        """As RTF's, but `labels` are the gold arguments, [batch, count, 3], each record's in text order."""
        windows = len(input_ids)
        input_ids, unit_ids, attention_mask, labels, none_weights, complete = self.augment(
            complete, input_ids=input_ids, unit_ids=unit_ids, attention_mask=attention_mask, labels=labels
        )
        units, real = self.encode_units(input_ids, attention_mask, unit_ids)
        tokens = torch.cat([units, self.recurrent(units, real.sum(1)).to(units.dtype)], -1)
        logits, loss = self._tag_logits(tokens, real), None
        if labels is not None:
            loss = self._loss(tokens, logits, labels, none_weights, complete) / windows
            if self.training:
                return PointerOutput(loss=loss)
        arguments, scores = self._decode(tokens, logits, self.config.threshold if threshold is None else threshold)
        # With labels, one width for all, or DataParallel could not gather an evaluation batch.
        width = MAX_ARGUMENTS if labels is not None else int((arguments[..., 0] >= 0).sum(1).max())
        return PointerOutput(loss=loss, arguments=arguments[:, :width], scores=scores[:, :width])

    def _tag_logits(self, tokens: Tensor, real: Tensor) -> Tensor:
        """[batch, units, slots, tags]; minus infinity in padding. Summed in place, as slots can be many."""
        of_role, of_slot = (layer(tokens).unflatten(-1, (-1, len(TAGS))) for layer in (self.role_tags, self.slot_tags))
        of_role = of_role.float().masked_fill(~real[..., None, None], -torch.inf)
        roles = {role: i for i, role in enumerate(self.config.roles)}
        slot_roles = torch.tensor([[roles[role]] for _, role in self.config.slots], device=tokens.device)
        return of_slot.float().add_(of_role.gather(2, slot_roles.expand_as(of_slot)))

    def _slot_types(self, device: torch.device) -> Tensor:
        return torch.tensor([i for i, roles in enumerate(self.config.schema.values()) for _ in roles], device=device)

    def _sequences(self, tokens: Tensor, entities: Tensor) -> tuple[Sequences, Tensor, Tensor]:
        """The sequences of `entities` [count, 4], which may repeat, and each one's sequence and place in it."""
        types = self._slot_types(entities.device)
        window, slot, first, last = entities.unbind(-1)
        keys = torch.stack([window * len(types) + types[slot], first, last, slot, window], -1)
        keys, inverse = keys.unique(dim=0, return_inverse=True)  # sorted
        distinct, sequence = keys[:, [4, 3, 1, 2]], keys[:, 0].unique(return_inverse=True)[1]
        place = occurrence_index(sequence)
        sequences = self.pointer.sequences(self.entities(tokens, distinct, place), distinct, sequence, place)
        return sequences, sequence[inverse], place[inverse]

    def _loss(self, tokens: Tensor, logits: Tensor, labels: Tensor, none_weights: Tensor, complete: Tensor) -> Tensor:
        complete = complete[:, self._slot_types(complete.device)]  # [batch, slots]
        window, row = (labels[..., 0] >= 0).nonzero(as_tuple=True)
        key, first, last = labels[window, row].unbind(-1)
        gold, opens = torch.stack([window, key // 2, first, last], -1), key % 2 == 1
        tags = tag_entities(gold, logits.shape)
        loss = binary_loss(logits, tags, _GOLD_WEIGHT, (none_weights[:, None] * complete)[:, None, :, None])

        found, scores = best_entities(logits.detach().masked_fill(~complete[:, None, :, None], -torch.inf), -_NONE_BIAS)
        is_gold = (found[:, :, None, 1:] == torch.cat([labels[..., :1] // 2, labels[..., 1:]], -1)[:, None]).all(-1)
        false = ~is_gold.any(-1) & (scores > -_NONE_BIAS)
        false &= false.cumsum(1) <= _FALSE_ENTITIES
        # Without any entity stage two would get no gradient, which distributed training refuses.
        entities = torch.cat([gold, found[false]]) if len(gold) or false.any() else gold.new_zeros(1, 4)
        sequences, sequence, place = self._sequences(tokens, entities)
        sequence, place, record = sequence[: len(gold)], place[: len(gold)], opens.cumsum(0) - 1
        step = occurrence_index(record)
        places = sequences.ends[sequence[opens], None].repeat(1, int(step.max()) + 2 if len(gold) else 1)
        places[record, step] = place
        weight = 1.0 if len(gold) or false.any() else 0.0
        complete = complete[sequences.windows, sequences.slots[:, 0]]
        return loss + weight * self.pointer.loss(sequences, sequence[opens], places.sort(1).values, complete)

    @torch.no_grad()
    def _decode(self, tokens: Tensor, logits: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
        arguments = torch.full((len(tokens), MAX_ARGUMENTS, 3), PADDING, device=tokens.device)
        argument_scores = torch.zeros(arguments.shape[:2], device=tokens.device)
        # Paths branch at the model's own threshold, so that a stricter one only removes records.
        lowest = min(threshold, self.config.threshold)
        cut = math.log(lowest / (1 - lowest)) - ENTITY_SLACK
        entities, scores = best_entities(logits, cut)
        entities = entities[scores > cut]
        if not len(entities):
            return arguments, argument_scores
        sequences, sequence, place = self._sequences(tokens, entities)
        at_place = entities.new_zeros(*sequences.slots.shape, 4).index_put((sequence, place), entities)
        sequence, taken, scores = self.pointer.decode(sequences, lowest)

        best = scores.argsort(descending=True, stable=True)
        best = best[scores[best] >= threshold]
        record, place = taken[best].nonzero(as_tuple=True)
        window, slot, first, last = at_place[sequence[best[record]], place].unbind(-1)
        row, step = occurrence_index(window), occurrence_index(record)
        fits = row - step + taken[best].sum(1)[record] <= MAX_ARGUMENTS
        arguments[window[fits], row[fits]] = torch.stack([argument_key(slot, step == 0), first, last], -1)[fits]
        argument_scores[window[fits], row[fits]] = scores[best[record]][fits]
        return arguments, argument_scores


def _regrouped(weights: Tensor, old: list[Any], new: list[Any], fill: float = 0.0) -> nn.Parameter:
    """`weights` has as many rows for each name of `old`. This has them for `new`, with `fill` for the added names."""
    groups, place = weights.detach().unflatten(0, (len(old), -1)), {name: i for i, name in enumerate(new)}
    regrouped = groups.new_full((len(new), *groups.shape[1:]), fill)
    regrouped[[place[name] for name in old]] = groups
    return nn.Parameter(regrouped.flatten(0, 1))
