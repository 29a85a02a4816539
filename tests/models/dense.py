"""The paper's RTF, written as it is printed and with no thought for speed: the oracle for the fast form."""

import math

import torch
from torch.nn import functional

UL, BR, SP = 0, 1, 2


def dense_logits(model, input_ids, unit_ids):
    """One unpadded window's tag logits [units, units, relations, (None, UL, BR, SP)] and entity logits, or None."""
    pieces = model.encoder(input_ids=torch.tensor([input_ids])).last_hidden_state[0]
    h = torch.stack([pieces[torch.tensor(unit_ids) == unit].mean(0) for unit in range(max(unit_ids) + 1)])
    n, relations = len(h), len(model.config.relations)
    pairs = torch.cat([h[:, None].expand(n, n, -1), h[None].expand(n, n, -1)], -1)

    def on_pairs(weights, biases):
        return functional.linear(pairs, torch.cat(list(weights), -1), sum(biases))

    table = on_pairs(model.pair.weight.chunk(2), model.pair.bias.chunk(2))
    if limit := model.config.max_distance:
        table = (
            table
            + model.distance.weight[
                torch.tensor([[max(-limit, min(i - j, limit)) + limit for j in range(n)] for i in range(n)])
            ]
        )
    if model.products:
        q, k = model.products.project(h).view(n, 2, model.config.product_heads, -1).unbind(1)
        table = table + (q[:, None] * k[None]).sum(-1) / math.sqrt(q.shape[-1]) @ model.products.mix.weight.T
    table = table.relu()
    if block := model.convolution:
        layers = (block.reduce[0], block.reduce[1]), (block.convolve, block.expand[0]), block.expand[2:4]
        out = table
        for layer, norm in layers:
            kernel = layer.weight if layer.weight.ndim == 4 else layer.weight[..., None, None]
            out = norm(
                functional.conv2d(out.permute(2, 0, 1), kernel, layer.bias, padding="same").permute(1, 2, 0)
            ).relu()
        table = table + out
    entities = model.entity(table)[..., 0] if model.entity else None
    if model.shared is None:
        logits = functional.linear(table, model.per_relation.weight, model.per_relation.bias)
        return logits.view(n, n, relations, 4), entities
    weights = model.per_relation.weight.view(relations, 2, 4, -1).transpose(0, 1).flatten(1, 2)
    biases = model.per_relation.bias.view(relations, 2, 4).transpose(0, 1).flatten(1, 2)
    shared = functional.linear(table, model.shared.weight, model.shared.bias)
    logits = shared[:, :, None] + on_pairs(weights, biases).view(n, n, relations, 4)
    if model.veto:
        logits = logits + model.veto(table).sigmoid().log()[..., None] * torch.tensor([0, 1, 1, 1])
    return logits, entities


def dense_tags(logits, exclusive):
    """The (relation, row, column, kind) that beat None."""
    tagged = functional.one_hot(logits.argmax(-1), 4)[..., 1:] if exclusive else logits[..., 1:] > logits[..., :1]
    return {(relation, row, column, kind) for row, column, relation, kind in tagged.nonzero().tolist()}


def algorithm_1(tags, is_entity=None):
    def encloses(*sides):
        return is_entity is None or all(is_entity[min(side)][max(side)] for side in sides)

    regions = set()
    for relation, row, column, kind in tags:
        if kind == SP:
            if encloses([row], [column]):
                regions.add((relation, row, row, column, column))
            continue
        sign = 1 if kind == UL else -1
        ahead = [
            (r, c, k)
            for other, r, c, k in tags
            if other == relation and sign * (r - row) >= 0 and sign * (c - column) >= 0 and (r, c) != (row, column)
        ]
        ahead = [(r, c, k) for r, c, k in ahead if encloses([row, r], [column, c])]
        candidates = [(r, c) for r, c, k in ahead if k == (BR if kind == UL else UL)]
        candidates = candidates or [(r, c) for r, c, k in ahead if k == SP]
        if candidates:
            r, c = min(
                candidates,
                key=lambda cell: (math.sqrt((cell[0] - row) ** 2 + (cell[1] - column) ** 2), abs(cell[0] - row)),
            )
            regions.add((relation, min(row, r), max(row, r), min(column, c), max(column, c)))
    return regions
