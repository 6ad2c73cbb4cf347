import pytest
import torch

from models_se import DecodeSettings, load, predict, profile, read_record
from tests.models_se.devices import on
from tests.models_se.twins import EXAMPLES, examples_for

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")

NAMES = ["tiny-vrepair", "tiny-decoder", "codebert", "codegpt", "codet5", "unixcoder-native"]


@pytest.fixture
def device():
    with on(gpu=True):
        yield


def values(model, examples, beam):
    found = predict(model, examples, DecodeSettings(beam))
    return {row["id"]: [output["value"] for output in row["outputs"]] for row in found}


@pytest.mark.parametrize("task", ["bug-fixing", "bug-detection", "code-search"])
@pytest.mark.parametrize("name", NAMES)
def test_a_model_learns_on_the_gpu_and_predicts_as_on_the_cpu(fit, name, task):
    examples = examples_for(task)
    folder = fit(name, task, epochs=100, learning_rate=2e-2 if name == "codet5" else 6e-3)
    bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    assert read_record(folder)["environment"]["mixed_precision"] == ("bf16" if bf16 else "no")
    model = load(folder)
    assert model._network.device.type == "cuda"
    found, right = values(model, examples, 3), "id" if task == "code-search" else "target"
    assert all(found[example["id"]][0] == example[right] for example in examples)
    with on(gpu=False):
        assert values(load(folder), examples, 3) == found


def test_profile_reports_the_card_and_its_memory(fit):
    model = load(fit("codet5"))
    found = profile(model, EXAMPLES)
    assert found.device == torch.cuda.get_device_name()
    assert found.peak_memory_bytes > sum(weight.nbytes for weight in model._network.parameters())


def test_a_card_that_really_runs_out_of_memory_still_trains(fit):
    examples = [{"id": str(i), "input": "x = y ; " * 99, "target": "x " * 300} for i in range(2048)]
    sizes = {"batch_size": 2048, "source_length": 256, "target_length": 256}
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e9 / torch.cuda.mem_get_info()[1])
    try:
        folder = fit("tiny-encoder-decoder", examples=examples, epochs=1, **sizes)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "Memory ran out" in read_record(folder)["result"]["warnings"][0]
