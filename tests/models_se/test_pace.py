import pytest
import torch

import models_se
from models_se import DecodeSettings, ModelError, ModelSpec, TrainSettings, measure, read_record
from tests.models_se.twins import EXAMPLES, examples_for

SETTINGS = {"batch_size": 2, "source_length": 40, "target_length": 20}


@pytest.mark.parametrize(
    "settings",
    [
        {"epochs": 3, "batch_size": 3},
        {"epochs": 2, "batch_size": 1, "accumulation": 3},
        {"epochs": 9, "batch_size": 2, "max_steps": 3},
        {"epochs": 1, "batch_size": 9, "max_steps": 3},
    ],
)
def test_the_number_of_steps_is_known_beforehand(fit, settings):
    made = read_record(fit("tiny-decoder", **settings))["result"]["steps"]
    assert models_se.training_steps(len(EXAMPLES), TrainSettings(**settings)) == made


@pytest.mark.usefixtures("device")
@pytest.mark.parametrize(
    ("name", "task", "options"),
    [
        ("codet5", "bug-fixing", {}),
        ("codebert", "code-search", {}),
        ("llama", "bug-detection", {"lora": 2, "precision": "bfloat16"}),
        ("tiny-vrepair", "summarization", {}),
    ],
)
def test_sizes_are_those_of_a_real_run_and_nothing_is_stored(
    fit, spec_of, tmp_path, monkeypatch, name, task, options
):
    monkeypatch.chdir(tmp_path)
    spec, state = spec_of(name, **options), torch.get_rng_state()
    settings = TrainSettings(**SETTINGS)
    pace = measure(spec, task, examples_for(task), settings, by_loss=name == "codebert")
    assert list(tmp_path.iterdir()) == [] and torch.equal(state, torch.get_rng_state())
    times = pace.seconds_per_step, pace.seconds_per_validation_example, pace.seconds_per_prediction
    assert min(times) > 0 and pace.peak_memory_bytes > pace.model_bytes

    folder = fit(name, task, spec=options, epochs=1, **SETTINGS)
    result = read_record(folder)["result"]
    stored = sum(path.stat().st_size for path in folder.rglob("*.*"))
    assert pace.model_bytes == pytest.approx(stored, abs=20_000)
    assert pace.checkpoint_bytes == 16 * result["trained_parameters"]
    assert pace.device == result["device"]


@pytest.mark.usefixtures("device")
def test_decoding_is_timed_at_the_length_of_the_targets(monkeypatch):
    from models_se.decoding import beam

    search, lengths = beam.search, set()

    def spying(network, source, frame, steps, settings):
        lengths.add(steps)
        return search(network, source, frame, steps, settings)

    monkeypatch.setattr(beam, "search", spying)
    examples = [{"id": i, "input": "a b", "target": "a b a"} for i in range(3)]
    settings = TrainSettings(target_length=100)
    measure(ModelSpec("tiny-vrepair"), "bug-fixing", examples, settings, DecodeSettings(2))
    assert lengths == {4}


def test_no_examples_cannot_be_measured():
    with pytest.raises(ModelError, match="no examples"):
        measure(ModelSpec("tiny-decoder"), "bug-fixing", [], TrainSettings())
