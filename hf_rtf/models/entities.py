"""Stage one of the pointer model (section 2.2.2 of its paper): tags to entities, and entities to vectors.

An entity is (window, slot, first unit, last unit), where a slot is a record type and one of its roles.
Every slot has its own BIO sequence, so a span can hold two roles. Beside B and I there is a tag for an entity's
end, and each tag is its own yes or no, with O as none of them. So spans of one slot can overlap too.
"""

import torch
from torch import Tensor, nn

from .logits import top_above
from .recurrent import run_lstm

BEGIN, INSIDE, END = TAGS = range(3)
MAX_ENTITIES = 128  # in a window; past that, the best are kept
_POSITIONS, _OCCURRENCES = 128, 16


def tag_entities(entities: Tensor, shape: torch.Size) -> Tensor:
    """Entities [count, 4] to their tags, of the `shape` [batch, units, slots, tags]."""
    window, slot, first, last = entities.unbind(-1)
    tags = torch.zeros(shape, dtype=torch.bool, device=entities.device)
    tags[window, first, slot, BEGIN] = tags[window, last, slot, END] = True
    units = torch.arange(shape[1], device=entities.device)
    index, unit = ((first[:, None] < units) & (units <= last[:, None])).nonzero(as_tuple=True)
    tags[window[index], unit, slot[index], INSIDE] = True
    return tags


def best_entities(logits: Tensor, cut: float) -> tuple[Tensor, Tensor]:
    """Each window's likeliest entities [batch, count, 4], best first, and the logit of the weakest tag of each.

    `logits` is [batch, units, slots, tags]. The result is wide enough to hold the entities above `cut`.
    """
    _, units, slots, _ = logits.shape
    window = torch.arange(len(logits), device=logits.device)[:, None]
    begin, index = top_above(logits[..., BEGIN].flatten(1), cut, MAX_ENTITIES)
    first, slot = index // slots, index % slots
    of_slot = logits[window, :, slot]  # [batch, beginnings, units, tags]
    steps = torch.arange(units, device=logits.device) - first[..., None]
    inside = of_slot[..., INSIDE].masked_fill(steps <= 0, torch.inf).cummin(-1).values
    weakest = inside.minimum(of_slot[..., END]).minimum(begin[..., None]).masked_fill(steps < 0, -torch.inf)
    scores, index = top_above(weakest.flatten(1), cut, MAX_ENTITIES)
    start, last = index // units, index % units
    return torch.stack([window.expand_as(last), slot.gather(1, start), first.gather(1, start), last], -1), scores


def occurrence_index(keys: Tensor) -> Tensor:
    """For each of `keys` [count], how many equal ones stand before it."""
    ordered, order = keys.sort(stable=True)
    index = torch.arange(len(keys), device=keys.device) - torch.searchsorted(ordered, ordered)
    return torch.empty_like(index).scatter_(0, order, index)


class EntityEncoder(nn.Module):
    """Equations 1 to 5, plus the entity's slot and content once more, as the paper's outlook advises."""

    def __init__(self, token_size: int, size: int, slots: int) -> None:
        super().__init__()
        self.project = nn.Linear(token_size, size)
        self.position = nn.Embedding(_POSITIONS, size // 4)
        self.occurrence, self.role_occurrence = (nn.Embedding(_OCCURRENCES, size // 8) for _ in range(2))
        self.slot = nn.Embedding(slots, size // 2)
        self.span = nn.LSTM(size, size, batch_first=True)
        self.content = nn.Linear(3 * size, size)
        self.norm = nn.LayerNorm(size)

    def forward(self, tokens: Tensor, entities: Tensor, index: Tensor) -> Tensor:
        """`entities` [count, 4] to [count, size]. `index` [count] is each one's place among those of its type."""
        window, slot, first, last = entities.unbind(-1)
        in_role = occurrence_index(window * self.slot.num_embeddings + slot)
        parts = [
            self.position(first % _POSITIONS),
            self.occurrence(index.clamp(max=_OCCURRENCES - 1)),
            self.role_occurrence(in_role.clamp(max=_OCCURRENCES - 1)),
            self.slot(slot),
        ]
        state = torch.cat(parts, -1)
        steps = torch.arange(int((last - first).max()) + 1, device=tokens.device)
        spans = self.project(tokens)[window[:, None], (first[:, None] + steps).minimum(last[:, None])]
        final = run_lstm(self.span, spans, state)[torch.arange(len(entities), device=tokens.device), last - first]
        return self.norm(final + self.content(torch.cat([state, spans[:, 0], spans[:, -1]], -1)))
