#!/usr/bin/env python3
"""Print PyTorch's losses, gradients and AdamW updates for small DeepAR networks.

    python torch_reference.py > torch_reference.json

The arithmetic is float64, from float32 weights and data. Vectors of weights are in the
order of a saved model.
"""

from __future__ import annotations

import json

import torch
from torch import Tensor, distributions, nn

LAGS, FEATURES, LAYERS, HIDDEN = [1, 3], 1, 2, 3
WINDOWS, STEPS, UPDATES = 2, 19, 3
RATE, CLIP, DECAY, SCALE = 0.01, 0.1, 0.1, 2.0
REACH = max(LAGS)


def positive(raw: Tensor) -> Tensor:
    return 1e-3 + nn.functional.softplus(raw)


def distribution(
    likelihood: str, raw: Tensor
) -> tuple[distributions.Distribution, float]:
    """The predicted distribution, and the unit of the values that it describes."""
    first, spread = raw[..., 0], positive(raw[..., 1])
    if likelihood == "gaussian":
        return distributions.Normal(first, spread), SCALE
    if likelihood == "student-t":
        return distributions.StudentT(2 + positive(raw[..., 2]), first, spread), SCALE
    mean, shape = SCALE * positive(first), spread / SCALE**0.5
    return distributions.NegativeBinomial(1 / shape, logits=(mean * shape).log()), 1.0


class Network(nn.Module):
    def __init__(self, cell: str, likelihood: str) -> None:
        super().__init__()
        self.cell, self.likelihood = cell, likelihood
        self.rnn = (nn.LSTM if cell == "lstm" else nn.GRU)(
            len(LAGS) + FEATURES, HIDDEN, LAYERS
        )
        self.head = nn.Linear(HIDDEN, 3 if likelihood == "student-t" else 2)
        # PyTorch has two biases for each gate. Keep the second only where it is not redundant.
        for name, bias in self.rnn.named_parameters():
            if name.startswith("bias_hh"):
                keep = torch.arange(len(bias)) >= (4 if cell == "lstm" else 2) * HIDDEN
                bias.data *= keep
                bias.register_hook(keep.mul)

    def loss(self, values: Tensor, features: Tensor, weight: Tensor) -> Tensor:
        """Run step by step, feeding back the predicted mean of each missing value."""
        known, state = list(values[:REACH]), None
        total = torch.zeros(())
        for t, target in enumerate(values[REACH:]):
            lagged = torch.stack([known[-lag] / SCALE for lag in LAGS], dim=-1)
            output, state = self.rnn(
                torch.cat([lagged, features[t]], dim=-1)[None], state
            )
            predicted, unit = distribution(self.likelihood, self.head(output[0]))
            log_prob = predicted.log_prob(target.nan_to_num() / unit)
            total = total - (log_prob * weight[t] * ~target.isnan()).sum()
            known.append(
                torch.where(target.isnan(), predicted.mean.detach() * unit, target)
            )
        return total / (weight * ~values[REACH:].isnan()).sum()

    def flatten(self, field: str) -> list[float]:
        """The parameters' "data" or "grad"."""
        parts: list[Tensor] = []
        for layer in range(LAYERS):
            w_in, w_rec, b_in, b_rec = (
                getattr(getattr(self.rnn, f"{name}_l{layer}"), field)
                for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            if self.cell == "gru":
                w_in = w_in.roll(HIDDEN, 0)
                b_in = torch.cat([b_in.roll(HIDDEN, 0), b_rec[2 * HIDDEN :]])
            parts += [w_in.T, w_rec.T, b_in]
        parts += [getattr(self.head.weight, field).T, getattr(self.head.bias, field)]
        return rounded(torch.cat([part.flatten() for part in parts]))


def rounded(tensor: Tensor) -> list[float]:
    return [float(f"{x:.7g}") for x in tensor.flatten().tolist()]


def case(cell: str, likelihood: str) -> dict[str, object]:
    network = Network(cell, likelihood).double()
    values = torch.randint(6, (REACH + STEPS, WINDOWS)).double()
    missing = [[5, 0], [6, 0], [11, 1]]
    for step, window in missing:
        values[REACH + step, window] = torch.nan
    features = torch.randint(-8, 9, (STEPS, WINDOWS, FEATURES)).double() / 8
    weight = torch.randint(4, (STEPS, WINDOWS)).double()
    result: dict[str, object] = {
        "config": {
            "lags": LAGS,
            "features": FEATURES,
            "layers": LAYERS,
            "hidden": HIDDEN,
            "cell": cell,
            "likelihood": likelihood,
            "learning_rate": RATE,
            "clip": CLIP,
            "weight_decay": DECAY,
        },
        "batch": [
            {
                "past": rounded(values[:REACH, i]),
                "target": rounded(values[REACH:, i].nan_to_num()),
                "weight": rounded(weight[:, i]),
                "features": rounded(features[:, i]),
                "scale": SCALE,
            }
            for i in range(WINDOWS)
        ],
        "missing": missing,
        "weights": network.flatten("data"),
    }
    optimiser = torch.optim.AdamW(network.parameters(), lr=RATE, weight_decay=DECAY)
    losses: list[float] = []
    for _ in range(UPDATES):
        optimiser.zero_grad()
        loss = network.loss(values, features, weight)
        loss.backward()
        losses.append(loss.item())
        result.setdefault("gradient", network.flatten("grad"))
        nn.utils.clip_grad_norm_(network.parameters(), CLIP)
        optimiser.step()
    return {**result, "losses": losses, "updated": network.flatten("data")}


def main() -> None:
    torch.manual_seed(1)
    cases = [
        json.dumps(case(cell, likelihood), separators=(",", ":"))
        for cell in ("lstm", "gru")
        for likelihood in ("gaussian", "student-t", "negative-binomial")
    ]
    print("[\n" + ",\n".join(cases) + "\n]")


if __name__ == "__main__":
    main()
