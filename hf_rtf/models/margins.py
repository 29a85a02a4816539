"""Each tag's margin over None under each relation, for chosen cells of the table only."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from .regions import KINDS


class Margins(ABC):
    """Cells are numbered row by row. `bound` [batch, cells] is at least each cell's best margin."""

    def __init__(self, bound: Tensor, real: Tensor) -> None:
        self.real, self.side = real, real.shape[1]
        self.bound = bound.masked_fill(~real, -torch.inf).flatten(1)
        self.window = torch.arange(real.shape[0], device=real.device)[:, None]

    def places(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        """The rows and the columns of `cells`."""
        rows = cells // self.side
        return rows, cells - rows * self.side  # ONNX export lacks the remainder by a variable

    def at(self, cells: Tensor) -> Tensor:
        """The margins [batch, count, relations, kinds] of `cells` [batch, count]; minus infinity in padding."""
        margins = self._at(*self.places(cells))
        return margins.masked_fill(self.bound.gather(1, cells).isneginf()[..., None, None], -torch.inf)

    @abstractmethod
    def _at(self, row: Tensor, column: Tensor) -> Tensor: ...


class ResidualMargins(Margins):
    """Equation 4: a shared score of the cell, plus a residual that is a row term and a column term.

    `veto` gives a logit for each relation from a cell of `table`. It only lowers margins, so the bound ignores it.
    """

    def __init__(
        self, table: Tensor, real: Tensor, shared: Tensor, residual: Tensor, veto: Callable[[Tensor], Tensor] | None
    ) -> None:
        self.table, self.veto = table, veto
        self.shared = shared[..., 0, :]  # [batch, units, units, kinds]
        # each [batch, units, relations, kinds]
        self.rows, self.columns = residual.unflatten(2, (-1, 2)).unbind(3)
        with torch.no_grad():
            # Pooling takes the maximum over relations many times faster than amax does across a short last axis.
            best = torch.max_pool2d(residual.flatten(2).unflatten(2, (-1, 2 * len(KINDS))), (self.rows.shape[2], 1))
            best_row, best_column = best[:, :, 0].chunk(2, -1)
            super().__init__((self.shared + best_row[:, :, None] + best_column[:, None]).amax(-1), real)

    def _at(self, row: Tensor, column: Tensor) -> Tensor:
        shared = self.shared[self.window, row, column]
        margins = shared[:, :, None] + self.rows[self.window, row] + self.columns[self.window, column]
        if self.veto is None:
            return margins
        return margins + functional.logsigmoid(self.veto(self.table[self.window, row, column]).float())[..., None]


class PlainMargins(Margins):
    """The ablation without a residual: all relations read the cell. The bound is exact, found a row at a time."""

    def __init__(self, table: Tensor, real: Tensor, classifier: Callable[[Tensor], Tensor]) -> None:
        self.table, self.classifier = table, classifier
        with torch.no_grad():
            super().__init__(torch.stack([classifier(row).amax((-2, -1)) for row in table.unbind(1)], 1), real)

    def _at(self, row: Tensor, column: Tensor) -> Tensor:
        return self.classifier(self.table[self.window, row, column])
