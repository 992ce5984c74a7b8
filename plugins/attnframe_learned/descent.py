"""The gradient descent by which every network here is trained."""

import torch
from torch import Tensor, nn


class Descent:
    """AdamW. The learning rate rises over the first twentieth of the steps, and then falls in a line to zero."""

    def __init__(self, network: nn.Module, learning_rate: float, weight_decay: float, steps: int) -> None:
        self._parameters = list(network.parameters())
        self._optimizer = torch.optim.AdamW(self._parameters, learning_rate, weight_decay=weight_decay, fused=True)
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self._optimizer, lambda step: min(20 * (step + 1) / steps, 1 - step / steps)
        )

    def step(self, loss: Tensor) -> None:
        loss.backward()
        nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._schedule.step()
