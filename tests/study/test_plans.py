"""The built-in studies under the paper preset, held against the two papers' protocols."""

import os
from itertools import product
from pathlib import Path

import pytest

THREE = ["codebert", "codegpt", "codet5"]
FIVE = ["codet5", "codebert", "graphcodebert", "unixcoder", "codegpt"]


@pytest.fixture
def planned(se, monkeypatch):
    def no_network(*arguments):
        raise AssertionError("a dry run went to the network")

    monkeypatch.setattr("socket.socket.connect", no_network)
    monkeypatch.setattr("socket.getaddrinfo", no_network)
    return lambda command, *more: (
        se("eval", *command.split(), *more, "--preset", "paper", "--dry-run", "--json").json
    )


def grid(plan):
    return sorted((cell["model"], cell["train"], cell["test"]) for cell in plan["cells"])


@pytest.mark.parametrize(
    ("command", "cells", "trainings"),
    [
        ("performance", 3 * 5 + 6, 21),
        ("generalization --task summarization", 15, 9),
        ("generalization --task summarization --all-mixes", 18, 12),
        ("generalization --task bug-fixing", 12, 6),
        ("resources", 3 * 8, 24),
        ("transfer", 15, 15),
        ("ablation tags", 20, 20),
        ("ablation representation", 15, 15),
        ("ablation context", 10, 10),
        ("ablation abstraction", 10, 10),
        ("ablation tokenization", 10, 10),
        ("ablation pretraining", 10, 10),
        ("ablation data-size", 5 * 6, 30),
        ("ablation beam", 5 * 13, 5),
        ("ablation length", 5, 5),
        ("ablation cwe", 5, 5),
    ],
)
def test_each_plan_has_its_protocols_size(planned, command, cells, trainings):
    plan = planned(command)
    assert (len(plan["cells"]), plan["trainings"]) == (cells, trainings)
    assert not list(Path(os.environ["SE_HOME"]).iterdir())


def test_generalization_is_the_published_table(planned):
    b, f = "csn-java", "funcom"
    pairs = [(b, b), (f, b), ("mix-bench", b), (f, f), (b, f)]
    assert grid(planned("generalization")) == sorted((m, *p) for m, p in product(THREE, pairs))


def test_transfer_always_tests_on_vulnerabilities(planned):
    trains = ["vulrepair", "vrepair-bugfix", "vrepair-bugfix then vulrepair"]
    assert grid(planned("transfer")) == sorted(product(FIVE, trains, ["vulrepair"]))


def test_the_models_of_a_table_share_their_budget(planned):
    budgets = {
        (cell["task"], cell["settings"].get("decoding", {}).get("beam"), cell["settings"]["select"])
        for cell in planned("performance")["cells"]
    }
    assert budgets == {
        ("summarization", 10, "bleu-smoothed"),
        ("bug-fixing", 5, "exact-match"),
        ("bug-detection", None, "accuracy"),
        ("code-search", None, "mrr"),
        ("vulnerability-repair", 50, "loss"),
    }


def test_settings_follow_model_and_data_and_yield_to_flags(planned):
    def of(plan, model, train, key):
        return next(
            cell["settings"]["training"][key]
            for cell in plan["cells"]
            if (cell["model"], cell["train"]) == (model, train)
        )

    plan = planned("generalization")
    assert of(plan, "codet5", "csn-java", "epochs") == 15
    assert of(plan, "codet5", "funcom", "epochs") == 3
    assert of(plan, "codebert", "mix-bench", "batch_size") == 8
    changed = planned("generalization", "--set", "training.epochs=1")
    assert of(changed, "codet5", "funcom", "epochs") == 1


def test_seeds_and_folds_multiply_the_cells(planned):
    cells = planned("ablation cwe", "--seeds", 3, "--set", "folds=5")["cells"]
    assert sorted((c["model"], c["seed"], c["fold"]) for c in cells) == sorted(
        product(FIVE, [42, 43, 44], range(5))
    )


def test_a_chat_model_gets_100_examples_and_10_samples(planned):
    flags = ["--endpoint", "http://127.0.0.1:1/v1", "--chat-model", "some-model"]
    cells = planned("performance --task vulnerability-repair", *flags)["cells"]
    sample = [cell["settings"] for cell in cells if cell["condition"] == "chat sample"]
    assert [settings["test_limit"] for settings in sample] == [100] * 7
    assert [s["decoding"]["beam"] for s in sample[:-1]] + [sample[-1]["chat"]["samples"]] == [
        10
    ] * 7


def test_downloads_are_listed_with_their_size(planned, monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    sizes = {d["name"]: d["size_bytes"] for d in planned("performance")["downloads"]}
    assert sizes["microsoft/codebert-base"] > 400e6
    assert sizes["bfp-small"] > 1e6
