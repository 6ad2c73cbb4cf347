from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import datasets_se
from datasets_se import DataError
from datasets_se.deriving.splitting import partition
from tests.datasets_se.samples import dataset, ids, pairs, rows, splits_of, write_jsonl

VALUE = st.none() | st.sampled_from("abcdefgh")
METAS = st.lists(st.fixed_dictionaries(dict.fromkeys(["commit", "file", "project"], VALUE)))


def numbered(folder, n, meta=lambda i: {}, task="bug-fixing"):
    return dataset(folder, task, train=[(f"a{i}", f"b{i}", meta(i)) for i in range(n)])


@given(METAS, st.sampled_from(["commit", "file", "project"]), st.integers(0, 9))
def test_no_commit_or_group_lies_in_two_parts(metas, by, seed):
    examples = [{"id": str(i), "meta": meta} for i, meta in enumerate([*metas, {by: "z"}])]
    part_of, _ = partition(examples, by, (2, 1, 1), seed, [])
    found = {}
    for row in examples:
        meta = row["meta"]
        for field in {"commit", by} & {key for key in meta if meta[key]}:
            group = field, meta[field], meta.get("project") if field == "file" else None
            assert found.setdefault(group, part_of(row)) == part_of(row)


def test_a_split_by_row_has_exact_shares_and_says_what_it_is(new):
    data = numbered(new(), 200)
    parts = datasets_se.split(data, new(), shares=(70, 0, 30))
    assert (parts.splits, parts.split_by) == ({"train": 140, "test": 60}, "row")
    assert "Split by row" in parts.notes[0]
    assert sorted(pairs(parts)) == sorted(pairs(data))
    same, other = (datasets_se.split(data, new(), shares=(7, 0, 3), seed=seed) for seed in (0, 1))
    assert same.hashes == parts.hashes != other.hashes


def test_a_few_missing_commits_do_not_scatter_the_others(new):
    data = numbered(new(), 100, lambda i: {"commit": f"c{i % 20}"} if i > 2 else {})
    parts = datasets_se.split(data, new())
    found = splits_of(parts, "commit")
    assert [len(found[f"c{i}"]) for i in range(20)] == [1] * 20
    assert parts.notes == ("Examples with no commit, which were split by row: 3.",)
    (note,) = datasets_se.split(parts, new(), by="row").notes
    assert note.startswith("Split by row")


def test_splits_that_each_number_their_rows_can_be_pooled(up, new):
    for split in ("train", "test"):
        write_jsonl(up / f"{split}.jsonl", [{"id": 0, "input": split, "target": "b"}])
    parts = datasets_se.split(datasets_se.load(up), new(), shares=(1, 0, 0))
    assert ids(parts, "train") == ["train-0", "test-0"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "project"}, "No example has a meta.project"),
        ({"by": "author"}, "Unknown grouping"),
        ({"shares": (1, 1)}, "three shares"),
        ({"shares": (0, 0, 0)}, "three shares"),
    ],
)
def test_a_split_that_cannot_be_made(options, cause, new):
    with pytest.raises(DataError, match=cause):
        datasets_se.split(numbered(new(), 5), new(), **options)


def test_a_mixture_draws_its_shares_by_its_seed(new, tmp_path):
    parts = [(numbered(tmp_path / "a", 100), 0.07), (numbered(tmp_path / "b", 4), 2.5)]
    mixed, same, other = (datasets_se.mix(parts, new(), name="m", seed=s) for s in (0, 0, 1))
    drawn = Counter((row["meta"]["dataset"], row["input"]) for row in rows(mixed))
    assert sorted(n for (name, _), n in drawn.items() if name == "a") == [1] * 7
    assert sorted(n for (name, _), n in drawn.items() if name == "b") == [2, 2, 3, 3]
    assert mixed.hashes == same.hashes != other.hashes


def test_the_copies_in_a_mixture_stay_in_one_split(new):
    mixed = datasets_se.mix([(numbered(new(), 30), 3)], new(), name="m")
    result = datasets_se.audit(datasets_se.split(mixed, new()), similarity=None)
    assert [overlap.exact for overlap in result.overlaps] == [0, 0, 0]


def test_a_mixture_needs_one_task(new):
    parts = [(numbered(new(), 1), 1), (numbered(new(), 1, task="summarization"), 1)]
    with pytest.raises(DataError, match="of one task"):
        datasets_se.mix(parts, new(), name="m")
