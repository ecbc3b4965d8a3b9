"""scikit-learn's trees on seeded data. Writes test/fixtures/stats/trees.json."""
import json
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

rng = np.random.default_rng(0)


def draw(kind, rows):
    flags = rng.integers(0, 2, (rows, 4))
    steps = rng.integers(1, 9, (rows, 2)) * 100
    x = {"continuous": rng.normal(size=(rows, 3)).round(4), "flags": flags}.get(kind, np.c_[flags, steps])
    signal = ((x - x.mean(0)) / x.std(0)) @ rng.normal(size=x.shape[1])
    y = signal + rng.logistic(size=rows) > 0
    if kind == "certain":  # One flag settles the outcome: the split that ml-cart alone can miss.
        y |= x[:, 0] == 1
    return x, y.astype(int)


def fit(x, y, depth, seed):
    weights = 1 + 1e-8 * np.random.default_rng(seed).normal(size=len(y)) if seed else None
    return DecisionTreeClassifier(max_depth=depth, min_samples_split=4, random_state=seed).fit(x, y, weights)


cases = []
for kind in ["continuous", "flags", "mixed", "certain"]:
    for depth in [2, 3, 4]:
        # Equally good splits are chosen by chance and rounding, so keep data on which neither matters.
        while True:
            x, y = draw(kind, 200)
            trees = [fit(x[:160], y[:160], depth, seed) for seed in range(12)]
            predictions = [tree.predict_proba(x)[:, 1] for tree in trees]
            importances = [tree.feature_importances_ for tree in trees]
            if np.ptp(predictions, axis=0).max() < 1e-6 and np.ptp(importances, axis=0).max() < 1e-6:
                break
        cases.append(
            dict(kind=kind, depth=depth, train=160, x=x.T.tolist(), y=y.tolist(),
                 probabilities=predictions[0].round(6).tolist(), importance=importances[0].round(8).tolist(),
                 auc=roc_auc_score(y[160:], predictions[0][160:]))
        )

out = Path(__file__).parent.parent / "fixtures" / "stats" / "trees.json"
out.write_text(json.dumps(cases, separators=(",", ":")) + "\n")
