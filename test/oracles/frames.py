"""Writes test/fixtures/view/frames.json: what pandas makes of a table with gaps. Run from the repository's root."""
import json
from pathlib import Path

import numpy as np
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
x, y = frame.x, frame.y
OPERATIONS = ["add", "sub", "mul", "div", "pow", "mod", "lt", "le", "gt", "ge", "eq", "ne"]
swapped = frame[["y", "x"]].set_axis(["x", "y"], axis=1)


def operated(name):
    one, both = getattr(x, name), getattr(numbers, name)
    results = [one(2), one(0), one(y), both(0), both(-3), both(swapped), both(y, axis=0), both([0.1, 3], axis=1)]
    return [plain(result) for result in results]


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
    "operations": {name: operated(name) for name in OPERATIONS},
    "mapped": [
        plain(result)
        for result in [
            y.abs(), numbers.abs(), y.round(0), (numbers / 8).round(2), np.maximum(x, y), np.minimum(x, 2),
            numbers.diff(), numbers.diff(-1, axis=1), numbers.pct_change(), x.astype(float),
            numbers.astype({"x": float}), frame.nunique(), frame["first"].ne("a"), frame[x < 3],
        ]
    ],
    "places": [int(place) for place in [(x + 5).argmin(), (x - 20).argmax(), *x.argsort(kind="stable")]],
    "unique": frame["first"].nunique(),
}
Path("test/fixtures/view/frames.json").write_text(json.dumps(expected) + "\n")
