#!/usr/bin/env python3
"""Time GluonTS's DeepAR on one thread, at the paper's size; print one JSON line.

The series is synthetic, since its values do not change the work. The figures are
medians of CPU time after a warm-up, so GluonTS's start-up is not held against it.
"""

from __future__ import annotations

import argparse
import json
import logging
import os
import statistics
import time
import warnings
from importlib.metadata import version
from itertools import pairwise

DAY = 144
BATCH_SIZE = 50
PATHS = 100
WARMUP = 5


def median_ms(readings: list[float]) -> float:
    """The median time between clock readings, after the warm-up."""
    gaps = [after - before for before, after in pairwise(readings[WARMUP:])]
    return round(1000 * statistics.median(gaps), 2)


def measure(batches: int, forecasts: int) -> dict[str, object]:
    import lightning.pytorch as pl
    import numpy as np
    import pandas as pd
    import torch
    from gluonts.torch import DeepAREstimator
    from gluonts.torch.distributions import NormalOutput
    from gluonts.transform import ExpectedNumInstanceSampler

    for name in ("lightning.pytorch", "lightning.fabric", "gluonts"):
        logging.getLogger(name).setLevel(logging.ERROR)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    pl.seed_everything(1, verbose=False)

    sun = np.sin(2 * np.pi * np.arange(14 * DAY) / DAY).clip(min=0)
    target = (sun * np.random.default_rng(1).uniform(0.5, 1, sun.size)).astype(
        np.float32
    )
    dataset = [{"start": pd.Period("2022-01-01", "10min"), "target": target}]
    estimator = DeepAREstimator(
        freq="10min",
        prediction_length=DAY,
        context_length=DAY,
        num_layers=2,
        hidden_size=40,
        dropout_rate=0.1,
        distr_output=NormalOutput(),
        batch_size=BATCH_SIZE,
        num_batches_per_epoch=WARMUP + batches + 1,
        num_parallel_samples=PATHS,
        train_sampler=ExpectedNumInstanceSampler(
            num_instances=BATCH_SIZE, min_future=DAY
        ),
    )
    training: list[float] = []

    class Stopwatch(pl.Callback):
        def on_train_batch_end(self, *_args: object, **_kwargs: object) -> None:
            training.append(time.process_time())

    # estimator.train() always writes checkpoints, so drive its parts directly.
    transformation = estimator.create_transformation()
    module = estimator.create_lightning_module()
    features = list(transformation.apply(dataset, is_train=True))
    pl.Trainer(
        accelerator="cpu",
        max_epochs=1,
        gradient_clip_val=estimator.trainer_kwargs["gradient_clip_val"],
        callbacks=[Stopwatch()],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(
        module,
        train_dataloaders=estimator.create_training_data_loader(features, module),
    )

    predictor = estimator.create_predictor(transformation, module)
    sampling: list[float] = []
    for _ in range(WARMUP + forecasts + 1):
        list(predictor.predict(dataset, num_samples=PATHS))
        sampling.append(time.process_time())
    return {
        "gluonts": version("gluonts"),
        "inputs": module.model.rnn.input_size,
        "lags": [int(lag) + 1 for lag in module.model.lags_seq],
        "cpu_ms_per_step_median": median_ms(training),
        "cpu_ms_per_forecast_median": median_ms(sampling),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30, help="timed training batches")
    parser.add_argument("--forecasts", type=int, default=7, help="timed forecasts")
    args = parser.parse_args()
    if min(args.steps, args.forecasts) < 1:
        parser.error("--steps and --forecasts must be at least 1")
    # The thread pools read these on first import, hence the imports inside measure.
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = "1"
    warnings.simplefilter("ignore")
    print(json.dumps(measure(args.steps, args.forecasts)))


if __name__ == "__main__":
    main()
