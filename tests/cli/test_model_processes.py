"""`se model` when its process is killed, its disk fills, or it is one of several."""

import json
import signal
import socket
from contextlib import ExitStack

import pytest
import torch
from safetensors.torch import load_file

from tests.models_se.datasets import FIXES, write_dataset
from tests.models_se.devices import on
from tests.models_se.processes import run, started

PAIRS = [*FIXES, ("a ( ) ;", "b ( ) ;")]
MISHAPS = {
    "kill": (signal.SIGKILL, -signal.SIGKILL, ""),
    "ctrl-c": (signal.SIGINT, 130, "Run the same command again"),
    "full disk": (("full", 1000), 1, "File too large"),
}


def training(data, out):
    options = ["--epochs", 3, "--batch-size", 2, "--target-length", 12]
    return ["model", "train", "tiny-encoder", "--data", data, "--out", out, *options]


def files(folder):
    """All but model.json, which holds the time taken."""
    return {path.name: path.name == "model.json" or path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("data") / "fixes", "bug-fixing", PAIRS)


@pytest.fixture(scope="module")
def unbroken(data):
    status, said = run(*training(data, data.parent / "model"))
    assert status == 0, said
    return data.parent / "model"


@pytest.mark.parametrize("step", [1, 5, 9])  # before any checkpoint, after one, and at the end
@pytest.mark.parametrize("mishap", MISHAPS)
def test_training_goes_on_to_the_same_weights(data, unbroken, tmp_path, mishap, step):
    event, wanted, message = MISHAPS[mishap]
    status, said = run(*training(data, tmp_path), at=("Training", step), event=event)
    assert status == wanted and message in said and "Traceback" not in said, said
    assert (tmp_path / "checkpoint.safetensors").exists() == (step > 3)
    assert not (tmp_path / "model.json").exists()

    # Were the first step made again after a checkpoint, this run would be killed too.
    again = {"at": ("Training", 1), "event": signal.SIGKILL} if step > 3 else {}
    status, said = run(*training(data, tmp_path), **again)
    assert status == 0, said
    assert files(tmp_path) == files(unbroken)


@pytest.mark.parametrize("mishap", MISHAPS)
def test_prediction_goes_on_and_has_each_id_once(se, data, unbroken, tmp_path, mishap):
    def predicting(out, beam=4):
        options = ["--data", data, "--out", tmp_path / out, "--beam", beam, "--batch-size", 1]
        return ["model", "predict", unbroken, *options]

    event, wanted, message = MISHAPS[mishap]
    status, said = run(*predicting("stopped.jsonl"), at=("Predicting", 3), event=event)
    assert status == wanted and message in said and "Traceback" not in said, said
    assert not (tmp_path / "stopped.jsonl").exists()
    assert "other settings (beam)" in se(*predicting("stopped.jsonl", beam=2)).err

    # Only two are left, so this kill does not come.
    assert run(*predicting("stopped.jsonl"), at=("Predicting", 3), event=signal.SIGKILL)[0] == 0
    with on(gpu=False):
        assert se(*predicting("whole.jsonl")).status == 0
    stopped, whole = ((tmp_path / name).read_text() for name in ("stopped.jsonl", "whole.jsonl"))
    assert stopped == whole
    assert [json.loads(line)["id"][-1] for line in stopped.splitlines()] == list("01234")


def in_two_processes(*arguments, **options):
    """With the environment that torchrun gives."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    place |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2", "OMP_NUM_THREADS": "1"}
    with ExitStack() as stack:
        ranks = [place | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01"]
        waits = [stack.enter_context(started(*arguments, environment=r, **options)) for r in ranks]
        return [wait() for wait in waits]


@pytest.mark.parametrize(
    ("task", "pairs", "select_by"),
    [
        ("bug-fixing", PAIRS, "bleu-smoothed"),
        ("bug-detection", [(code, i % 2) for i, (code, _) in enumerate(PAIRS)], "loss"),
        ("code-search", PAIRS, "loss"),
    ],
)
def test_two_processes_train_as_one_does(tmp_path, task, pairs, select_by):
    # With five examples in batches of two, one process has no part in the last batch.
    data, options = write_dataset(tmp_path / "data", task, pairs), ["--select-by", select_by]
    assert run(*training(data, tmp_path / "one"), *options)[0] == 0
    first, second = in_two_processes(*training(data, tmp_path / "two"), *options)
    assert (first[0], second[0]) == (0, 0), first[1] + second[1]
    assert "Trained" in first[1] and "Trained" not in second[1]

    one, two = (json.loads((tmp_path / n / "model.json").read_text()) for n in ("one", "two"))
    assert two["environment"]["processes"] == 2
    for key in ("loss", "best_step", "best_score"):
        assert two["result"][key] == pytest.approx(one["result"][key], rel=1e-2)
    one, two = (load_file(tmp_path / n / "weights.safetensors") for n in ("one", "two"))
    gaps = torch.cat([(one[name] - two[name]).abs().flatten() for name in one])
    assert (gaps > 1e-4).float().mean() < 0.01


def test_two_processes_go_on_after_a_kill(data, tmp_path):
    in_two_processes(*training(data, tmp_path / "whole"))
    command = training(data, tmp_path / "killed")
    first, second = in_two_processes(*command, at=("Training", 5), event=signal.SIGKILL)
    assert first[0] == -signal.SIGKILL and second[0] != 0
    assert [status for status, _ in in_two_processes(*command)] == [0, 0]
    assert files(tmp_path / "killed") == files(tmp_path / "whole")
