"""Teaches a small RTF model a larger one's vector for each word, and its scores in the cells that either favours."""

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

import hf_rtf
from hf_rtf.models.engines import DTYPES, TorchEngine, native_precision
from hf_rtf.models.windows import WindowCutter, model_inputs

CELLS = 80  # of a window
VECTOR_WEIGHT, LABEL_WEIGHT = 0.4, 0.5  # beside the teacher's scores


def shared_windows(teacher, student, texts):
    """By text, the teacher's and the student's window, if each reads it in one, and as the same words."""
    cut = (WindowCutter(model.tokenizer, model.config)(texts) for model in (teacher, student))
    both = zip(texts, *cut, strict=True)
    return {text: (a[0], b[0]) for text, a, b in both if len(a) == len(b) == 1 and a[0].spans == b[0].spans}


@torch.no_grad()
def word_vectors(teacher, windows, cache):
    """By text, [words, width]. They are kept in `cache`, as they take about as long as an epoch of the student."""
    known = torch.load(cache) if cache.exists() else {}
    if missing := sorted(set(windows) - set(known), key=lambda text: (len(windows[text][0].input_ids), text)):
        teacher = TorchEngine(DTYPES[native_precision(teacher.device)])(teacher)
        for start in tqdm(range(0, len(missing), 32)):
            batch = {text: windows[text][0] for text in missing[start : start + 32]}
            ids = [w.input_ids for w in batch.values()], [w.unit_ids for w in batch.values()]
            units, real = teacher.encode_units(**model_inputs(*ids, teacher.tokenizer.pad_token_id))
            known |= zip(batch, units[real].half().split(real.sum(1).tolist()), strict=True)
        torch.save(known, cache.with_suffix(".new"))
        cache.with_suffix(".new").replace(cache)
    return known


def lessons(student, rows, windows, vectors):
    """Training windows with the teacher's `vectors`. A row without triples and `complete_for` has only those."""
    rows = [row for row in rows if row["text"] in windows]
    labelled = hf_rtf.prepare_splits(student, train=[row for row in rows if "triples" in row])["train"]
    labelled, relations = iter(labelled.to_list()), len(student.config.relations)
    unlabelled = {"labels": [], "raw_labels": [], "complete": [False] * relations}
    return [
        (next(labelled) if "triples" in row else vars(windows[row["text"]][1]) | unlabelled)
        | {"vectors": vectors[row["text"]]}
        for row in rows
    ]


class Collator(hf_rtf.ExtractionCollator):
    def __call__(self, windows):
        return super().__call__(windows) | {"vectors": pad_sequence([w["vectors"] for w in windows], True).float()}


class Distillation(nn.Module):
    """What Trainer trains. It drops the teacher's encoder. The teacher's relations begin with the student's."""

    def __init__(self, teacher, student, vectors):
        super().__init__()
        del teacher.encoder
        self.teacher, self.student = teacher.requires_grad_(False), student
        self.config, self.tokenizer = student.config, student.tokenizer
        sample = torch.cat([vectors[text] for text in sorted(vectors)[:: len(vectors) // 2000 + 1]]).float()
        self.register_buffer("mean", sample.mean(0))
        self.register_buffer("spread", sample.std(0))
        self.widen = nn.Linear(self.config.encoder_config.hidden_size, len(self.mean))

    @property
    def encoder(self):
        return self.student.encoder

    def forward(self, input_ids, unit_ids, attention_mask, labels, raw_labels, complete, vectors):
        units, real = self.student.encode_units(input_ids, attention_mask, unit_ids)
        margins, entities = self.student.score_cells(units, real)
        with torch.no_grad():
            taught, taught_entities = self.teacher.score_cells(vectors, real)
            cells = margins.bound.maximum(taught.bound).topk(min(CELLS, margins.side**2)).indices
            chances = taught.at(cells)[:, :, : len(self.config.relations)].sigmoid()
        runs = margins.real.triu()
        loss = _soft_loss(margins.at(cells), chances) + _soft_loss(entities[runs], taught_entities[runs].sigmoid())
        errors = self.widen(units[real]) - (vectors[real] - self.mean) / self.spread
        loss += VECTOR_WEIGHT * errors.square().mean(1).sum()
        loss += LABEL_WEIGHT * self.student.tag_loss(margins, labels, complete.float())
        return {"loss": loss / len(input_ids)}


def _soft_loss(logits, chances):
    return binary_cross_entropy_with_logits(logits.clamp(min=-50), chances, reduction="sum")  # padding is -inf
