"""The order of training. It follows from the seed and the epoch, so a resume needs no state."""

import random
from collections.abc import Sequence
from operator import add

from models_se.settings import TrainSettings
from models_se.tokens.vocabulary import Encoded

_BATCHES_PER_POOL = 50


def steps_per_epoch(examples: int, settings: TrainSettings) -> int:
    return -(-examples // (settings.batch_size * settings.accumulation))


def epoch_steps(
    rows: Sequence[Encoded], settings: TrainSettings, epoch: int, *, joined: bool
) -> list[list[list[Encoded]]]:
    """The batches of each step. A batch's rows are of similar length, so little is padding.

    Unless source and target are `joined` in one sequence, each is padded by itself, and sorting by
    the longer of the two leaves half as much padding as sorting by their sum.
    """
    combine = add if joined else max

    def length(row: Encoded) -> int:
        return int(combine(len(row.source), len(row.target)))

    generator = random.Random(f"{settings.seed} {epoch}")
    shuffled = generator.sample(rows, len(rows))
    size, batches = settings.batch_size, []
    for i in range(0, len(shuffled), size * _BATCHES_PER_POOL):
        pool = sorted(shuffled[i : i + size * _BATCHES_PER_POOL], key=length)
        batches += [pool[j : j + size] for j in range(0, len(pool), size)]
    generator.shuffle(batches)
    together = settings.accumulation
    return [batches[i : i + together] for i in range(0, len(batches), together)]
