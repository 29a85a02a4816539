"""A bidirectional LSTM over padded sequences."""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    """Each direction reads its padding last, so it needs no packing, which is several times slower on a CPU."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.onward, self.backward = (nn.LSTM(inputs, size // 2, batch_first=True) for _ in range(2))

    def forward(self, sequences: Tensor, lengths: Tensor) -> Tensor:
        """[batch, steps, inputs] to [batch, steps, size]."""
        row = torch.arange(len(sequences), device=sequences.device)[:, None]
        mirror = (lengths[:, None] - 1 - torch.arange(sequences.shape[1], device=row.device)) % sequences.shape[1]
        backward = run_lstm(self.backward, sequences[row, mirror])[row, mirror]
        return torch.cat([run_lstm(self.onward, sequences), backward], -1)


def run_lstm(lstm: nn.LSTM, sequences: Tensor, start: Tensor | None = None) -> Tensor:
    """The states after each step. It runs in the weights' precision, as not every CPU has an autocast LSTM."""
    dtype = next(lstm.parameters()).dtype
    with torch.autocast(sequences.device.type, enabled=False):
        return lstm(sequences.to(dtype), None if start is None else (start[None].to(dtype),) * 2)[0]
