"""Stage two of the pointer model (section 2.2.3 of its paper): a record is a path through its type's entities.

A sequence holds the entities of one type in one window, in text order, and then an end token. A path only points
forward, so it ends; and the end token is scored like an entity, so a record can be the prefix of another.
"""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from .entities import occurrence_index
from .logits import binary_loss
from .recurrent import BiLSTM

MAX_PATHS = 64  # alive in a window at one step; past that, the best are kept
MAX_STEPS = 32  # the arguments of a record
_REACH = 8  # entities further ahead of a path than this look equally far


@dataclass
class Sequences:
    """Padded to [sequences, places]. The end token is at the place `ends`."""

    vectors: Tensor
    slots: Tensor  # negative for the end token and padding
    ends: Tensor
    windows: Tensor


@dataclass
class Paths:
    sequence: Tensor  # [paths]
    last: Tensor  # [paths], the place pointed at last; -1 at the start
    taken: Tensor  # [paths, places]
    state: Tensor  # [paths, size]

    def extended(self, parent: Tensor, place: Tensor, hidden: Tensor) -> Self:
        """Each `parent` path with one more entity. Equation 9."""
        taken = self.taken[parent].scatter(1, place[:, None], True)
        return type(self)(self.sequence[parent], place, taken, hidden[parent, place])


class Pointer(nn.Module):
    """Equations 6 to 8. Each entity is also told where it stands to the path, and whether the path has its role."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.marks = nn.Embedding(2, size)  # the start state, and the end token
        self.entity, self.state = nn.Linear(size, size), nn.Linear(size, 2 * size)
        self.standing, self.role_taken = nn.Embedding(3 + _REACH, size), nn.Embedding(2, size)
        self.norm = nn.LayerNorm(size)
        self.read = BiLSTM(size, size)
        self.score = nn.Linear(size, 1)

    def sequences(self, vectors: Tensor, entities: Tensor, sequence: Tensor, place: Tensor) -> Sequences:
        """Lay out `entities` [count, 4] and their `vectors`, each at its `place` of its `sequence`."""
        ends = sequence.bincount()
        shape = len(ends), int(ends.max()) + 1
        padded = self.marks.weight[1].to(vectors.dtype).repeat(*shape, 1).index_put((sequence, place), vectors)
        slots = entities.new_full(shape, -1).index_put((sequence, place), entities[:, 1])
        return Sequences(self.entity(padded), slots, ends, entities[place == 0, 0])

    def _start(self, sequences: Sequences) -> Paths:
        index = torch.arange(len(sequences.ends), device=sequences.ends.device)
        taken = torch.zeros_like(sequences.slots, dtype=torch.bool)
        return Paths(index, torch.full_like(index, -1), taken, self.marks.weight[0].expand(len(index), -1))

    def _step(self, sequences: Sequences, paths: Paths) -> tuple[Tensor, Tensor]:
        """For all paths at once, each place's logit (minus infinity if it cannot be next) and the state after it."""
        vectors, slots, ends = (part[paths.sequence] for part in (sequences.vectors, sequences.slots, sequences.ends))
        places = torch.arange(slots.shape[1], device=slots.device)
        ahead = places - paths.last[:, None]
        standing = torch.where(ahead < 0, paths.taken.long(), 2 + ahead.clamp(max=_REACH))
        role_taken = ((slots[:, :, None] == slots[:, None]) & paths.taken[:, None]).any(-1)
        shift, scale = self.state(paths.state)[:, None].chunk(2, -1)
        inputs = vectors * (1 + scale) + shift + self.standing(standing) + self.role_taken(role_taken.long())
        hidden = self.read(self.norm(inputs), ends + 1)
        possible = (ahead > 0) & (places < (ends + (paths.last >= 0))[:, None])  # no record is empty
        return self.score(hidden)[..., 0].float().masked_fill(~possible, -torch.inf), hidden

    def loss(self, sequences: Sequences, sequence: Tensor, places: Tensor, complete: Tensor) -> Tensor:
        """The binary cross-entropy at each node of the trie of gold paths, as a sum.

        A gold record is its `sequence` [records] and its `places` [records, steps], filled up with the end token's.
        Other steps count as false only in the sequences that are `complete`.
        """
        paths, path, total = self._start(sequences), sequence, torch.zeros((), device=places.device)
        for step in range(places.shape[1]):
            logits, hidden = self._step(sequences, paths)
            gold = torch.zeros_like(logits, dtype=torch.bool)
            gold[path, places[:, step]] = True
            total = total + binary_loss(logits, gold, none_weight=complete[paths.sequence, None].float())
            goes_on = places[:, step] < sequences.ends[paths.sequence[path]]
            if not goes_on.any():
                break
            places = places[goes_on]
            branches, path = torch.stack([path[goes_on], places[:, step]]).unique(dim=1, return_inverse=True)
            paths = paths.extended(branches[0], branches[1], hidden)
        return total

    def decode(self, sequences: Sequences, threshold: float) -> tuple[Tensor, Tensor, Tensor]:
        """Each record's sequence [records], the places that it takes [records, places], and its weakest step's score.

        A path branches to every place that reaches the threshold. Once begun it does not die between two
        doubtful places: it takes the likelier, which then counts as just reaching the threshold.
        """
        paths, finished = self._start(sequences), []
        scores = torch.ones(len(paths.last), device=paths.last.device)
        for step in range(MAX_STEPS + 1):
            logits, hidden = self._step(sequences, paths)
            chances, ends = logits.sigmoid(), sequences.ends[paths.sequence, None]
            if step:
                forced = ends if step == MAX_STEPS else logits.argmax(1, keepdim=True)
                chances.scatter_(1, forced, chances.gather(1, forced).clamp(min=threshold))
            parent, place = (chances >= threshold).nonzero(as_tuple=True)
            scores = scores[parent].minimum(chances[parent, place])
            done = place == ends[parent, 0]
            finished.append((paths.sequence[parent[done]], paths.taken[parent[done]], scores[done]))
            alive = scores.argsort(descending=True, stable=True)
            alive = alive[~done[alive]]
            alive = alive[occurrence_index(sequences.windows[paths.sequence[parent[alive]]]) < MAX_PATHS]
            if not len(alive):
                break
            paths, scores = paths.extended(parent[alive], place[alive], hidden), scores[alive]
        sequence, taken, scores = (torch.cat(parts) for parts in zip(*finished, strict=True))
        return sequence, taken, scores
