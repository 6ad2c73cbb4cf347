import json
from pathlib import Path

import pytest

import models_se
from tests.models_se import twins
from tests.models_se.datasets import FIXES, write_dataset
from tests.models_se.devices import on


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(Path("data"), "bug-fixing", FIXES)
    with on(gpu=False):
        yield


def test_each_command_names_its_device_and_the_precision_is_recorded(se):
    twins.make("llama", Path("llama"))
    name = models_se.choose_device("cpu").name
    options = ["--lora", 2, "--precision", "bfloat16", "--gradient-checkpointing", "--epochs", 1]
    options += ["--target-length", 4, "--device", "cpu", "--json"]
    trained = se("model", "train", "./llama", "--data", "data", "--out", "model", *options)
    assert name in trained.err and name in trained.json["device"]
    assert models_se.read_record("model")["settings"]["gradient_checkpointing"]

    predicting = ["model", "predict", "model", "--data", "data", "--out", "out.jsonl"]
    assert name in se(*predicting).err
    assert '"precision": "bfloat16"' in json.dumps(
        json.loads(Path("out.manifest.json").read_text())
    )
    assert "precision" in se(*predicting, "--precision", "float32").err
    profiled = se("model", "profile", "model", "--data", "data", "--beam", 2, "--json").json
    assert profiled["search"] == "se" and name in profiled["device"]


def test_asking_for_a_gpu_that_is_not_there_trains_nothing(se):
    done = se("model", "train", "tiny-decoder", "--data", "data", "--out", "m", "--device", "cuda")
    assert done.status == 2 and "cuda was asked for" in done.err and not Path("m").exists()
