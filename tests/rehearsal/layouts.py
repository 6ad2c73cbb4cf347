"""Stand-ins for the sources of the `paper` preset, each in its publisher's layout.

Every function fills a folder, from the real samples if their folder is given, else with made-up
rows. Real rows are divided anew where a split has no sample, so these are never the published data.
"""

import csv
import difflib
import json
import lzma
import tempfile
from functools import partial
from itertools import cycle, product
from pathlib import Path

import pyarrow
import pyarrow.parquet

import datasets_se
from tests.datasets_se.samples import pack, write, write_csv

_SPLITS, _HUB_SPLITS = ("train", "valid", "test"), ("train", "validation", "test")
_VERBS = "count find load merge parse print read reset sort store"
_NOUNS = "buffer cache entry graph header index label node queue record token user"
_NAMES = list(product(_VERBS.split(), _NOUNS.split()))
_CWES = ("CWE-119", "CWE-125", "CWE-787", "CWE-20", "CWE-190")
_MOST_ROWS = 600


def _text(path):
    packed = path.with_name(path.name + ".xz")
    return (path.read_bytes() if path.exists() else lzma.decompress(packed.read_bytes())).decode()


def _lines(path):
    return _text(path).removesuffix("\n").split("\n")


def _records(path):
    return [json.loads(line) for line in _lines(path)[:_MOST_ROWS]]


def _divided(rows, names=_SPLITS):
    """Four rows in six train, and one each is for validation and test."""
    places = (0, 0, 1, 0, 0, 2)
    return {
        name: [row for i, row in enumerate(rows) if places[i % 6] == place]
        for place, name in enumerate(names)
    }


def _write_parquet(folder, splits):
    folder.mkdir(exist_ok=True)
    for split, rows in splits.items():
        table = pyarrow.Table.from_pylist([{"id": i, **row} for i, row in enumerate(rows)])
        pyarrow.parquet.write_table(table, folder / f"{split}-00000-of-00001.parquet")


def _write_archive(path, texts):
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in texts.items():
            write(Path(scratch, name), text)
        pack(path, Path(scratch))


def _joined(lines):
    return "".join(f"{line}\n" for line in lines)


def _documented(language):
    form = {
        "java": "int {0}_{1} ( Store store ) {{ return store . {0} ( {1} ) ; }}",
        "python": "def {0}_{1} ( store ) : return store . {0} ( {1} )",
    }[language]
    return [
        {
            "repo": f"made-up/{noun}",
            "path": f"{verb}.{language}",
            "func_name": f"{verb}_{noun}",
            "language": language,
            "code": form.format(verb, noun),
            "code_tokens": form.format(verb, noun).split(),
            "docstring": f"{verb} the {noun} of a store .",
            "docstring_tokens": [verb, "the", noun, "of", "a", "store", "."],
            "sha": f"{number:040x}",
            "url": f"made-up/{noun}/{verb}",
        }
        for number, (verb, noun) in enumerate(_NAMES)
    ]


def _fixes():
    """A function before and after its fix, in lines that are both C and Java."""
    form = "int {0}_{1} ( int n ) {{\nif ( n {2} {3} )\nreturn {0} ( {1} , n ) ;\nreturn 0 ;\n}}\n"
    return [
        (form.format(verb, noun, "<=", size), form.format(verb, noun, "<", size))
        for size, (verb, noun) in enumerate(_NAMES)
    ]


def _csn_java(folder, samples):
    if samples:
        files = [samples / "csn_java" / f"{split}.jsonl" for split in _SPLITS]
        splits = dict(zip(_HUB_SPLITS, map(_records, files), strict=True))
    else:
        splits = _divided(_documented("java"), _HUB_SPLITS)
    _write_parquet(folder / "java", splits)


def _advtest(folder, samples):
    rows = _records(samples / "csn_python/train.jsonl") if samples else _documented("python")
    _write_parquet(folder / "data", _divided(rows, _HUB_SPLITS))


def _devign(folder, samples):
    if samples:
        rows = _records(samples / "devign/test.jsonl")
    else:
        rows = [
            {"project": "made-up", "commit_id": f"{i:040x}", "func": fix[1 - bad], "target": bad}
            for i, fix in enumerate(_fixes())
            for bad in [i // 6 % 2]
        ]
    columns = ("func", "project", "commit_id")
    rows = [
        {"id": i, "target": bool(row["target"]), **{name: row[name] for name in columns}}
        for i, row in enumerate(rows)
    ]
    _write_parquet(folder / "data", _divided(rows, _HUB_SPLITS))


def _vulrepair(folder, samples):
    if samples:
        text = _text(samples / "vulrepair/vulrepair_repo/val.csv")
        header, *rows = csv.reader(text.splitlines(keepends=True))
    else:
        header = ["cwe_id", "source", "target", "project_and_commit_id", "cve_id"]
        rows = [
            [cwe, *datasets_se.encode_edit(*fix, "c", cwe=cwe), f"made-up/{i:040x}", ""]
            for i, (fix, cwe) in enumerate(zip(_fixes()[:60], cycle(_CWES)))
        ]
    # The real repository has no validation file: that split is drawn from exactly 6,776 rows.
    for split, part in _divided(rows[:_MOST_ROWS], _HUB_SPLITS).items():
        write_csv(folder / f"{split}.csv", [header, *part])


def _funcom(folder, samples):
    if samples:
        sides = [_lines(samples / "funcom/funcom_tokenized" / n) for n in ("functions", "comments")]
        rows = list(zip(*sides, strict=True))
    else:
        rows = [
            (f"{i}\tvoid {verb} {noun} {noun} {verb} {size}", f"{i}\t{verb}s a {size} {noun}")
            for i, ((verb, noun), size) in enumerate(product(_NAMES, ("small", "large", "new")))
        ]
    parts = {"{}": rows} | {f"{s}/{{}}.{s}": part for s, part in _divided(rows).items()}
    texts = {
        "funcom_tokenized/" + form.format(name): _joined(row[side] for row in part)
        for form, part in parts.items()
        for side, name in enumerate(("functions", "comments"))
    }
    _write_archive(folder / "funcom_tokenized.tar.gz", texts)


def _bfp(size, folder, samples):
    if samples:
        files = [samples / f"bfp/{size}/test.buggy-fixed.{side}" for side in ("buggy", "fixed")]
        rows = list(zip(*map(_lines, files), strict=True))[:_MOST_ROWS]
    else:
        head = {"small": "", "medium": "public static "}[size]
        rows = [[head + " ".join(code.split()) for code in fix] for fix in _fixes()]
    for split, part in _divided(rows).items():
        for side, name in enumerate(("buggy", "fixed")):
            write(folder / f"{split}.buggy-fixed.{name}", _joined(row[side] for row in part))


def _patch_hunks(folder, samples):
    if samples:
        patches = sorted((samples / "defects4j").rglob("*.src.patch"))
        bears = json.loads(_text(samples / "bears/bears-bugs.json"))
        texts = {f"D4J-Patches/{p.parts[-3]}_{p.name}": p.read_bytes() for p in patches}
        texts |= {f"Bears-Patches/{bug['bugId']}.txt": bug["diff"] for bug in bears}
    else:
        texts = {
            f"ManySStuBs4Jsmall/bugs/bug-{i}.patch": "".join(
                difflib.unified_diff(*(code.splitlines(True) for code in fix), "A.java", "A.java")
            )
            for i, fix in enumerate(_fixes())
        }
    _write_archive(
        folder / "Patches_train.zip", {f"Patches_train/{n}": text for n, text in texts.items()}
    )


def _vrepair_bugfix(folder, samples):
    if samples:
        files = [samples / f"vrepair_bigvul/random_fine_tune_train.{s}.txt" for s in ("src", "tgt")]
        rows = list(zip(*map(_lines, files), strict=True))[:_MOST_ROWS]
    else:
        rows = [datasets_se.encode_edit(*fix, "c") for fix in _fixes()[60:]]  # vulrepair has 60
    inner = "only_first_line_context3_more_parameters_models/data"
    texts = {
        f"{inner}/BugFix_{split}_{name}.txt": _joined(row[side] for row in part)
        for split, part in _divided(rows, ("train", "valid")).items()
        for side, name in enumerate(("src", "tgt"))
    }
    _write_archive(folder / "BugFix.tar.bz2", texts)


SOURCES = {
    "csn-java": _csn_java,
    "funcom": _funcom,
    "bfp-small": partial(_bfp, "small"),
    "bfp-medium": partial(_bfp, "medium"),
    "patch-hunks": _patch_hunks,
    "devign": _devign,
    "advtest": _advtest,
    "vulrepair": _vulrepair,
    "vrepair-bugfix": _vrepair_bugfix,
}
