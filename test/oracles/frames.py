"""Writes test/fixtures/view/frames.json: what pandas makes of a table with gaps. Run from the repository's root."""
import json
from pathlib import Path

import pandas as pd

ROWS = [
    ["a-b", "c", 4, 1], ["a", "b-c", 1, None], ["a-b", "c", None, 5], ["z", "c", None, -2], ["a-b", "c", 2, 0.5],
    [None, "c", 9, 7], ["a", "b-c", None, -3], ["constructor", "c", -1, 3],
]
COLUMNS = ["first", "second", "x", "y"]
SUMMARIES = ["count", "sum", "mean", "median", "min", "max", "var", "std"]
frame = pd.DataFrame(ROWS, columns=COLUMNS)
numbers, groups = frame[["x", "y"]], frame.groupby(["first", "second"])
plain = lambda data: json.loads(data.to_json(orient="values", double_precision=15))

expected = {
    "rows": [dict(zip(COLUMNS, row)) for row in ROWS],
    "grouped": {name: plain(groups.x.agg(name).reset_index()) for name in SUMMARIES},
    "byRow": {name: plain(numbers.agg(name, axis=1)) for name in SUMMARIES},
    "describe": plain(numbers.agg(["count", "mean", "std", "min", "median", "max", "var"])),
    "cumSum": plain(numbers.cumsum()),
    "cumMin": plain(frame.x.cummin()),
    "ascending": frame.sort_values("x", kind="stable").index.tolist(),
    "descending": frame.y.sort_values(ascending=False, kind="stable").index.tolist(),
    "counts": frame["first"].value_counts().to_dict(),
    "unique": frame["first"].nunique(),
}
Path("test/fixtures/view/frames.json").write_text(json.dumps(expected) + "\n")
