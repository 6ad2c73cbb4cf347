"""The five checkpoints, in each format that their weights may have."""

import os
import pickle
import tarfile

import pytest
import torch
from safetensors.torch import load_file, save_file

import models_se
from models_se import DecodeSettings, ModelError, ModelSpec, TrainSettings
from models_se.backbones import old_weights
from models_se.backbones.weights import read
from tests.models_se.standins import CHECKPOINTS, write_checkpoint
from tests.models_se.twins import EXAMPLES

pytestmark = pytest.mark.usefixtures("device")


def save_old(weights, path):
    torch.save(weights, path, _use_new_zipfile_serialization=False)


def trained(folder, out, **settings):
    settings = TrainSettings(**{"epochs": 1, "target_length": 20} | settings)
    return models_se.train(ModelSpec(str(folder)), "bug-fixing", EXAMPLES, [], settings, out)


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_every_format_gives_the_same_model(name, tmp_path):
    folder = write_checkpoint(name, tmp_path / "checkpoint")
    path = folder / "pytorch_model.bin"
    weights = old_weights.read(path) if old_weights.is_old(path) else torch.load(path)
    apart = {key: weight.clone() for key, weight in weights.items()}
    hashes = set()
    for number, write in enumerate(
        [
            lambda: save_old(weights, path),
            lambda: torch.save(weights, path),
            lambda: save_file(apart, folder / "model.safetensors", {"format": "pt"}),
        ]
    ):
        write()
        trained(folder, tmp_path / str(number), epochs=0)
        hashes.add(models_se.read_record(tmp_path / str(number))["weights_hash"])
    assert len(hashes) == 1
    stored = load_file(tmp_path / "0/backbone/model.safetensors")
    key = next(key for key in stored if key.endswith(("query.weight", "q.weight", "c_attn.weight")))
    assert torch.equal(stored[key], weights.get(key, weights.get(f"roberta.{key}")))


def test_the_old_format_keeps_types_views_and_parameters(tmp_path):
    whole = torch.arange(12.0).view(3, 4)
    weights = {
        "whole": whole,
        "view": whole[1:, ::2].T,
        "parameter": torch.nn.Parameter(torch.ones(2)),
        "scalar": torch.tensor(-1e4),
        "empty": torch.zeros(0, 3),
        **{
            str(kind): whole.to(kind)
            for kind in (torch.half, torch.bfloat16, torch.bool, torch.long)
        },
    }
    save_old(weights, tmp_path / "old.bin")
    found = old_weights.read(tmp_path / "old.bin")
    assert list(found) == list(weights)
    for name, weight in weights.items():
        assert found[name].dtype == weight.dtype and torch.equal(found[name], weight)


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize(
    "write", [save_old, torch.save, lambda x, p: p.write_bytes(pickle.dumps(x, 2))]
)
def test_no_code_in_a_weights_file_runs(write, tmp_path):
    folder = write_checkpoint("codebert", tmp_path / "checkpoint")
    write({"weight": MakesAFolder(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError, match="cannot be loaded") as caught:
        trained(folder, tmp_path / "out")
    assert not (tmp_path / "ran").exists() and "weights_only" not in str(caught.value)


@pytest.mark.parametrize("kept", [20, 200, 2000, -1])
def test_an_old_file_that_is_cut_is_refused(kept, tmp_path):
    path = write_checkpoint("codebert", tmp_path / "checkpoint") / "pytorch_model.bin"
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ModelError, match="not a whole file"):
        trained(path.parent, tmp_path / "out")


@pytest.fixture(scope="module")
def text_files(shared, tmp_path_factory):
    archive = shared / "models/checkpoints/text-files.tar.xz"
    folder = tmp_path_factory.mktemp("text")
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.mark.parametrize(
    ("name", "size", "framing"),
    [
        ("codebert", 50_265, [0, 2, 0, 2, 1]),
        ("graphcodebert", 50_265, [0, 2, 0, 2, 1]),
        ("unixcoder", 51_416, [0, 2, 0, 2, 1]),
        ("codegpt", 50_261, [50_259, 50_258, 50_257]),
        ("codet5", 32_100, [1, 2, 0, 2, 0]),
    ],
)
def test_the_real_text_files_train_and_predict(name, size, framing, text_files, tmp_path):
    folder = write_checkpoint(name, tmp_path / "checkpoint", text_files=text_files)
    assert trained(folder, tmp_path / "out").round_trip_rate == 100
    model = models_se.load(tmp_path / "out")
    frame = model._vocabulary.frame
    assert model._vocabulary.size == size
    assert [*frame.before, *frame.after, frame.start, frame.end, frame.pad] == framing
    (found,) = models_se.predict(model, EXAMPLES[:1], DecodeSettings(2))
    assert len(found["outputs"]) == 2


def test_no_kernels_are_fetched_from_the_hub(tmp_path):
    folder = write_checkpoint("codet5", tmp_path / "checkpoint")
    assert not read(folder, "encoder-decoder", False).use_kernels
