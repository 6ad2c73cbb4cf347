"""From gradients to new weights: the rate at each step, and AdamW or Muon."""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from models_se.settings import TrainSettings

_MOMENTUM = 0.9
_SQUARES_MOMENTUM = {"adamw": 0.999, "muon": 0.95}
_ADAMW_STEP = 0.2  # its usual root mean square. Muon's is scaled to it, so one rate serves both.
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_ROUNDS = 3  # two more make a step dearer, and the tiny models no better


def learning_rate(settings: TrainSettings, step: int, total: int) -> float:
    """Up in a line during the warm-up, then down in a line. No step has a rate of zero."""
    warmup = int(settings.warmup * total if settings.warmup < 1 else settings.warmup)
    share = (step + 1) / warmup if step < warmup else (total - step) / (total - warmup)
    return settings.learning_rate * share


class Optimizer:
    """AdamW with no weight decay. Muon, if it is chosen, takes over the linear layers' matrices.

    torch's optimizer classes take two seconds to import its compiler, and its Muon multiplies in
    bfloat16, which most processors only emulate.
    """

    def __init__(self, network: nn.Module, settings: TrainSettings) -> None:
        self._settings = settings
        self.weights = {name: w for name, w in network.named_parameters() if w.requires_grad}
        self.moments: dict[str, Tensor] = {}  # by "weight/kind"
        self._by_muon = {
            f"{name}.weight"
            for name, layer in network.named_modules()
            if settings.optimizer == "muon"
            and isinstance(layer, nn.Linear)
            and layer.out_features > 1
        }

    @torch.no_grad()
    def step(self, rate: float) -> Tensor:
        """Returns the gradient's norm before it was clipped."""
        limit = self._settings.clip or math.inf
        norm = nn.utils.clip_grad_norm_(self.weights.values(), limit, foreach=True)
        gradients = {name: w.grad for name, w in self.weights.items() if w.grad is not None}
        of_one_shape: dict[Sequence[int], dict[str, Tensor]] = defaultdict(dict)
        for name in [name for name in gradients if name in self._by_muon]:
            of_one_shape[self.weights[name].shape][name] = gradients.pop(name)
        for matrices in of_one_shape.values():
            self._muon(matrices, rate)
        self._adamw(gradients, rate)
        return norm

    def _adamw(self, gradients: dict[str, Tensor], rate: float) -> None:
        adamw(
            [self.weights[name] for name in gradients],
            list(gradients.values()),
            [self._moment(name, "exp_avg") for name in gradients],
            [self._moment(name, "exp_avg_sq") for name in gradients],
            [],
            [self._moment(name, "step") for name in gradients],
            fused=True,
            amsgrad=False,
            beta1=_MOMENTUM,
            beta2=_SQUARES_MOMENTUM[self._settings.optimizer],
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )

    def _muon(self, gradients: dict[str, Tensor], rate: float) -> None:
        ahead = [
            gradient.lerp(self._moment(name, "exp_avg").lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
            for name, gradient in gradients.items()
        ]
        size = rate * _ADAMW_STEP * math.sqrt(max(ahead[0].shape))
        for name, direction in zip(gradients, _orthogonal(torch.stack(ahead)), strict=True):
            self.weights[name].sub_(direction, alpha=size)

    def _moment(self, name: str, kind: str) -> Tensor:
        key, weight = f"{name}/{kind}", self.weights[name]
        if key not in self.moments:
            count = torch.zeros((), device=weight.device)
            self.moments[key] = count if kind == "step" else torch.zeros_like(weight)
        return self.moments[key]


def _orthogonal(matrices: Tensor) -> Tensor:
    """With all singular values near 1, so that rare directions learn as fast as common ones."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_ROUNDS):
        square = matrices @ matrices.mT
        factor = square.baddbmm(square, square, beta=cubic, alpha=quintic)
        matrices = matrices.baddbmm(factor, matrices, beta=linear)
    return matrices
