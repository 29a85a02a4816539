"""Varies each training batch, so that a model learns how facts are stated and not which names they were stated of.

Like dropout, this runs inside a model in training mode and draws from torch's generator. So it works under any
training loop, never touches an evaluation, and a resumed run repeats it exactly.
"""

import random
import unicodedata
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from .configuration_base import ExtractionConfig
from .windows import PADDING, WindowCutter, model_inputs, pad

Unit = tuple[int, ...]  # piece ids
Name = tuple[Unit, ...]

_CHANGED_ENTITIES = 0.7  # of a window that is varied; the others stay, as new facts mix known and new names
_NEIGHBOURS = 100
_ONE_PIECE = 0.6  # how often a word of several pieces becomes a word of one
_SCRAMBLED = 0.5  # of renamed windows; their new words are any of the vocabulary, as real names can be
_SCRAMBLED_ENTITIES = 0.85
# Which true facts a text labels can depend on its names. Once they are changed, no label is weak evidence of no fact.
_NONE_WEIGHT = 0.3


@dataclass
class Sample:
    """A window's units, and its labels: a key such as the relation, then the first and last unit of each entity."""

    units: list[Unit]
    labels: list[list[int]]
    fixed: Container[int] = ()  # the keys whose entities stay as they are
    none_weight: float = 1.0
    windows: int = 1  # how many were joined to make it

    def slots(self) -> dict[Name, list[tuple[int, int]]]:
        """Each entity's (relation, side) pairs."""
        slots = defaultdict(list)
        for relation, *edges in self.labels:
            for side, (first, last) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
                slots[tuple(self.units[first : last + 1])].append((relation, side))
        return slots

    def names(self) -> list[Name]:
        """The entities that may be changed."""
        return [name for name, slots in self.slots().items() if not any(key in self.fixed for key, _ in slots)]

    def mentions(self, name: Name) -> list[range]:
        starts = (i for i, unit in enumerate(self.units) if unit == name[0])
        return [range(i, i + len(name)) for i in starts if tuple(self.units[i : i + len(name)]) == name]

    def __len__(self) -> int:
        return sum(map(len, self.units))


class Augmenter:
    def __init__(self, tokenizer: Any, config: ExtractionConfig) -> None:
        self.config, self.cutter = config, WindowCutter(tokenizer, config)
        # A piece's shape: whether it starts a word, and its Unicode category. Only letters and digits have one.
        anchor = tokenizer("a", add_special_tokens=False)["input_ids"][:1]
        texts = tokenizer.backend_tokenizer.decode_batch([[*anchor, i] for i in range(len(tokenizer))], False)
        start = len(tokenizer.backend_tokenizer.decode(anchor, False))
        spellings = (text[start:] for text in texts)
        self.shapes = [
            (s[0] == " ", unicodedata.category(s.strip()[0])) if s.strip().isalnum() else None for s in spellings
        ]
        numbers = {shape: number for number, shape in enumerate(dict.fromkeys(self.shapes))}
        self.shape_ids = torch.tensor([numbers[shape] for shape in self.shapes])
        self.words = [piece for piece, shape in enumerate(self.shapes) if shape and shape[0]]

    def __call__(self, given: dict[str, Tensor], embeddings: Tensor, fixed: Container[int]) -> dict[str, Tensor]:
        """A padded batch to another, which also has `none_weights`. `embeddings` are the encoder's."""
        input_ids, unit_ids, labels = given["input_ids"], given["unit_ids"], given["labels"]
        rng, config = random.Random(int(torch.randint(1 << 62, ()))), self.config
        rows = zip(input_ids.tolist(), unit_ids.tolist(), labels.tolist(), strict=True)
        samples = [_sample(*row, fixed) for row in rows]
        fillers = defaultdict(list)
        for sample in samples:
            for name, slots in sample.slots().items():
                for slot in slots:
                    fillers[slot].append(name)
        draws, longest = [rng.random() for _ in samples], max(map(len, samples))  # a longer one would pad them all
        to_rename, rename_rate, swap_rate = [], config.rename_rate or 0, config.swap_rate or 0
        for i, draw in enumerate(draws):
            if 1 - draw <= swap_rate and len(swapped := _swap(samples[i], fillers, rng)) <= longest:
                samples[i] = swapped
            if draw < rename_rate:
                samples[i].none_weight = _NONE_WEIGHT
                if draw < rename_rate * _SCRAMBLED and self.words:
                    self._scramble(samples[i], rng)
                else:
                    to_rename.append(samples[i])
        self._rename(to_rename, embeddings, rng)
        if (sentences := config.window_sentences or 1) > 1 and rng.random() < config.join_rate:
            samples = _join(samples, rng.randint(2, sentences), self.cutter.pieces)
        windows = [self.cutter.window(sample.units, []) for sample in samples]
        batch = model_inputs(
            [w.input_ids for w in windows], [w.unit_ids for w in windows], self.cutter.tokenizer.pad_token_id
        )
        batch["labels"] = pad([sample.labels for sample in samples], PADDING, labels.shape[2:])
        batch["none_weights"] = torch.tensor([sample.none_weight for sample in samples])
        batch["complete"] = torch.stack([rows.all(0) for rows in given["complete"].split([s.windows for s in samples])])
        return {name: tensor.to(input_ids.device) for name, tensor in batch.items()}

    def _scramble(self, sample: Sample, rng: random.Random) -> None:
        """Replace the words of entities, at each mention, by any words at all."""
        new: dict[Unit, Unit] = {}
        names = [name for name in sample.names() if rng.random() < _SCRAMBLED_ENTITIES]
        for i in sorted({i for name in names for mention in sample.mentions(name) for i in mention}):
            if any(self.shapes[piece] for piece in sample.units[i]):
                sample.units[i] = new.setdefault(sample.units[i], (rng.choice(self.words),))

    def _rename(self, samples: list[Sample], embeddings: Tensor, rng: random.Random) -> None:
        """Replace the words of entities by others that the encoder finds alike: "Texas" by "Oregon"."""
        plans = [self._places_to_rename(sample, rng) for sample in samples]
        parts = [{word: self._parts(word, rng) for word in plan} for plan in plans]
        neighbours = self._neighbours(sorted({part for of in parts for part in chain(*of.values())}), embeddings)
        for sample, plan, of in zip(samples, plans, parts, strict=True):
            for word, places in plan.items():
                new = tuple(rng.choice(neighbours[part]) if self.shapes[part[0]] else part[0] for part in of[word])
                for place in places:
                    sample.units[place] = new

    def _parts(self, word: Unit, rng: random.Random) -> list[Unit]:
        """A word is replaced as a whole or piece by piece. A piece without a shape, such as a bare space, stays."""
        return [word] if rng.random() < _ONE_PIECE and self.shapes[word[0]] else [(piece,) for piece in word]

    def _places_to_rename(self, sample: Sample, rng: random.Random) -> dict[Unit, list[int]]:
        """An entity's capitalised words and numbers, wherever they stand; if it has none, its words, in it alone."""
        places = defaultdict(list)
        for name in sample.names():
            if rng.random() < _CHANGED_ENTITIES:
                words = {unit: shape[1] for unit in name for piece in reversed(unit) if (shape := self.shapes[piece])}
                proper = {unit for unit, category in words.items() if category in ("Lu", "Nd")}
                if "Lu" not in words.values():
                    for i in chain(*sample.mentions(name)):
                        if sample.units[i] in words:
                            places[sample.units[i]].append(i)
                for i, unit in enumerate(sample.units):
                    if unit in proper:
                        places[unit].append(i)
        return places

    @torch.no_grad()
    def _neighbours(self, words: list[Unit], embeddings: Tensor) -> dict[Unit, list[int]]:
        """For each word, the pieces of its first piece's shape whose embeddings are nearest to its own."""
        if not words:
            return {}
        embeddings, shapes = embeddings[: len(self.shapes)], self.shape_ids.to(embeddings.device)
        vectors = torch.stack([embeddings[list(word)].mean(0) for word in words]) - embeddings.mean(0)
        likeness = vectors @ embeddings.T / embeddings.norm(dim=1).clamp(min=1e-6)
        likeness.masked_fill_(shapes[[word[0] for word in words], None] != shapes, -torch.inf)
        best = likeness.topk(min(_NEIGHBOURS, len(shapes)))
        found = zip(words, best.indices.tolist(), best.values.isfinite().sum(1).tolist(), strict=True)
        return {word: pieces[:count] for word, pieces, count in found}


def _sample(input_ids: list[int], unit_ids: list[int], labels: list[list[int]], fixed: Container[int]) -> Sample:
    units = defaultdict(list)
    for piece, unit in zip(input_ids, unit_ids, strict=True):
        if unit >= 0:
            units[unit].append(piece)
    return Sample(list(map(tuple, units.values())), [label for label in labels if label[0] >= 0], fixed)


def _swap(sample: Sample, fillers: dict[tuple[int, int], list[Name]], rng: random.Random) -> Sample:
    """Replace entities by others of the batch that stand on the same side of the same relation."""
    slots = sample.slots()
    mentions = {name: sample.mentions(name) for name in slots}
    covers = [0] * len(sample.units)
    for i in chain.from_iterable(chain(*mentions.values())):
        covers[i] += 1
    replacements: list[Name] = [(unit,) for unit in sample.units]  # what stands in the place of each unit
    taken = set(slots)
    for name in sample.names():
        places = mentions[name]
        others = [other for slot in slots[name] for other in fillers[slot] if other not in taken]
        if others and all(covers[i] == 1 for i in chain(*places)) and rng.random() < _CHANGED_ENTITIES:
            taken.add(new := rng.choice(others))
            for place in places:
                replacements[place.start : place.stop] = [new, *[()] * (len(place) - 1)]
    start = [0]
    for replacement in replacements:
        start.append(start[-1] + len(replacement))
    labels = [
        [relation, *(start[edge + is_last % 2] - is_last % 2 for is_last, edge in enumerate(edges))]
        for relation, *edges in sample.labels
    ]
    return Sample(list(chain(*replacements)), labels, sample.fixed, _NONE_WEIGHT)


def _join(samples: list[Sample], count: int, most_pieces: int) -> list[Sample]:
    """Put up to `count` windows in one, as a document has unrelated sentences side by side."""
    joined: list[Sample] = []
    for i, sample in enumerate(samples):
        if i % count == 0 or len(joined[-1]) + len(sample) > most_pieces:
            joined.append(Sample([], [], windows=0))
        shift = len(joined[-1].units)
        joined[-1].labels += [[relation, *(edge + shift for edge in edges)] for relation, *edges in sample.labels]
        joined[-1].units += sample.units
        joined[-1].windows += 1
    return joined
