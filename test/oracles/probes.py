"""Writes test/fixtures/interpret/probes.json: scikit-learn's probes under nested cross-validation.

There are as many groups as folds, so both sides split alike. Run from the repository's root.
"""
import json

import numpy as np
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

PENALTIES = [1000, 100, 10, 1, 0.1]
random = np.random.default_rng(0)
causes = random.normal(size=(80, 4))
x = causes @ random.normal(size=(4, 10)) + random.normal(size=(80, 10))
x = (x * np.geomspace(0.1, 10, 10) + 50).round(2).astype(np.float32).astype(float)
wide = (causes @ random.normal(size=(4, 70)) + 2 * random.normal(size=(80, 70))).round(1)
seen = causes + 0.5 * random.normal(size=causes.shape)
labels = {
    "number": (3 + seen[:, 0]).round(2),
    "two": np.where(seen[:, 0] > 0.4, "yes", "no"),
    "three": np.array(["calm", "glad", "sad"])[seen[:, :3].argmax(1)],
}
features, groups = {"narrow": x, "wide": wide}, np.arange(64) % 4


def case(feature, label, standardise=True, top=None):
    (x, x_new), (y, y_new) = (np.split(a, [64]) for a in (features[feature], labels[label]))
    ridge = label == "number"
    steps = [("scale", StandardScaler(with_std=standardise))]
    if top:
        steps.append(("top", SelectKBest(f_regression if ridge else f_classif, k=top)))
    steps.append(("fit", Ridge() if ridge else LogisticRegression(solver="newton-cholesky", tol=1e-12)))
    grid = {"fit__alpha": PENALTIES} if ridge else {"fit__C": [1 / p for p in PENALTIES]}
    scoring = "neg_mean_squared_error" if ridge else "neg_log_loss"

    def search(rows):
        found = GridSearchCV(Pipeline(steps), grid, scoring=scoring, cv=LeaveOneGroupOut())
        return found.fit(x[rows], y[rows], groups=groups[rows])

    def predict(fit, rows):
        return fit.predict(rows)[:, None] if ridge else fit.predict_proba(rows)

    final = search(groups >= 0)
    new = predict(final, x_new)
    held_out = np.zeros((64, new.shape[1]))
    for group in range(4):
        held_out[groups == group] = predict(search(groups != group), x[groups == group])
    guess = final.predict(x_new)
    if ridge:
        score = {"value": np.corrcoef(guess, y_new)[0, 1], "r2": r2_score(y_new, guess)}
    else:
        score = {
            "value": balanced_accuracy_score(y_new, guess),
            "accuracy": accuracy_score(y_new, guess),
            "auc": roc_auc_score(y_new, new[:, 1] if label == "two" else new, multi_class="ovr"),
        }
    return {
        "features": feature,
        "labels": label,
        "options": {"penalty": PENALTIES, "standardise": standardise, **({"top": top} if top else {})},
        "penalty": PENALTIES[final.best_index_],
        "outOfFold": held_out.round(4).tolist(),
        "new": new.round(6).tolist(),
        "score": score,
    }


cases = [case(feature, label) for feature in features for label in labels]
cases += [case("narrow", label, standardise=False) for label in ("number", "two")]
cases += [case("wide", label, top=5) for label in ("number", "three")]
out = {
    "features": {name: rows.round(2).tolist() for name, rows in features.items()},
    "labels": {name: values.tolist() for name, values in labels.items()},
    "groups": groups.tolist(),
    "cases": cases,
}
with open("test/fixtures/interpret/probes.json", "w") as file:
    json.dump(out, file, separators=(",", ":"))
