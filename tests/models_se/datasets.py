"""Small dataset folders for the tests of `se model`."""

import json

FIXES = [
    ("int größe ( ) { return 0 ; }", "int größe ( ) { return 1 ; }"),
    ("if ( a < b ) stop ( ) ;", "if ( a <= b ) stop ( ) ;"),
    ("move ( x , y ) ;", "move ( y , x ) ;"),
    ("while ( true ) { next ( ) ; } return list ;", "return list ;"),
]


def write_dataset(folder, task, pairs, language="java"):
    """Every split has the same pairs."""
    folder.mkdir()
    about = {"format": 1, "name": "made-up", "task": task, "language": language}
    (folder / "dataset.json").write_text(json.dumps(about))
    for split in ("train", "valid", "test"):
        rows = ({"id": f"{split}-{i}", "input": a, "target": b} for i, (a, b) in enumerate(pairs))
        (folder / f"{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder
