"""Entity pairs as regions of a table: tagging (section 3.2 of the paper) and decoding (Algorithm 1).

A region is (relation, subject's first unit, subject's last, object's first, object's last).
A tag is (relation, row, column, kind), with subjects along the rows. Both are padded with PADDING.
"""

import torch
from torch import Tensor

from .windows import PADDING

UL, BR, SP = KINDS = range(3)


def tag_regions(regions: Tensor) -> Tensor:
    """Regions [batch, count, 5] to their corner tags [batch, 2 * count, 4]. Regions may share a tag."""
    relation, top, bottom, left, right = regions.unbind(-1)
    point = (top == bottom) & (left == right)
    upper = torch.stack([relation, top, left, torch.where(point, SP, UL)], -1)
    lower = torch.stack([relation, bottom, right, torch.where(point, SP, BR)], -1)
    tags = torch.cat([upper, lower], 1)
    return tags.masked_fill(tags[..., :1] < 0, PADDING)


def tag_entities(regions: Tensor, units: int) -> Tensor:
    """Whether each run of units [batch, first, last] is a side of one of the regions [batch, count, 5]."""
    is_entity = torch.zeros(len(regions), units, units, dtype=torch.bool, device=regions.device)
    window, index = (regions[..., 0] >= 0).nonzero(as_tuple=True)
    sides = regions[window, index]
    is_entity[window[:, None], sides[:, 1::2], sides[:, 2::2]] = True
    return is_entity


def overlaps(regions: Tensor) -> Tensor:
    """Whether two of the regions [batch, count, 5] share a cell of one relation's table, [batch, count, count]."""
    relation, top, bottom, left, right = regions.unbind(-1)
    reaches = (top[:, None] <= bottom[:, :, None]) & (left[:, None] <= right[:, :, None])
    return reaches & reaches.mT & (relation[:, None] == relation[:, :, None])


def decode_tags(
    tags: Tensor, scores: Tensor, is_entity: Tensor | None = None, keep_overlaps: bool = True
) -> tuple[Tensor, Tensor]:
    """Tags [batch, count, 4] and their scores to regions [batch, count, 5] and theirs.

    An SP is a region by itself. A UL pairs with the nearest BR to its lower right, and a BR with the nearest
    UL to its upper left; lacking one, either takes the nearest SP. A region scores as its weaker corner.
    Given `is_entity` [batch, first unit, last unit], only regions whose sides are both entities are considered.
    Without `keep_overlaps`, a region that overlaps a better one is dropped.
    """
    relation, row, column, kind = tags.int().unbind(-1)
    # [batch, anchor, partner]: the steps to the partner, in the direction in which the anchor looks
    direction = torch.where(kind == BR, -1, 1).int()[:, :, None]
    down = (row[:, None] - row[:, :, None]) * direction
    across = (column[:, None] - column[:, :, None]) * direction
    distance = down * down + across * across
    allowed = (down >= 0) & (across >= 0) & (relation[:, None] == relation[:, :, None])
    allowed &= (kind[:, :, None] == SP) == (distance == 0)
    allowed &= (kind[:, None] == kind[:, :, None]) == (kind[:, :, None] == SP)
    if is_entity is not None:
        window = torch.arange(tags.shape[0], device=tags.device)[:, None, None]
        either_way = is_entity.triu() | is_entity.triu().mT
        for side in (row.clamp(min=0).long(), column.clamp(min=0).long()):
            allowed &= either_way[window, side[:, :, None], side[:, None]]

    # Any corner beats any SP, then the nearer wins, then the one in the nearer row.
    rank = distance.long() * 2**16 + down + (kind[:, None] == SP).long() * 2**56
    partner = rank.masked_fill(~allowed, 2**57).argmin(-1)
    own = torch.arange(tags.shape[1], device=tags.device)
    found_twice = (partner.gather(1, partner) == own) & (kind == BR) & (kind.gather(1, partner) == UL)
    keep = allowed.any(-1) & (relation >= 0) & ~found_twice

    edges = [edge(side, side.gather(1, partner)) for side in (row, column) for edge in (torch.minimum, torch.maximum)]
    regions = torch.stack([relation, *edges], -1).long()
    partner_scores = scores.gather(1, partner)
    weaker = torch.minimum(scores, partner_scores)
    if not keep_overlaps:  # two spellings of a name often share their weaker corner, and then the other decides
        lead, stronger = weaker[:, None] - weaker[:, :, None], torch.maximum(scores, partner_scores)
        is_better = (lead > 0) | ((lead == 0) & (stronger[:, None] > stronger[:, :, None]))
        keep &= ~(overlaps(regions) & is_better & keep[:, None]).any(-1)
    return regions.masked_fill(~keep[..., None], PADDING), weaker.masked_fill(~keep, 0)
