"""statsmodels' fits for the SUVA study. Writes test/fixtures/stats/suva.json."""
import json
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

rng = np.random.default_rng(0)

# The structural fit, with the delta method's errors.
pay = rng.integers(0, 9, (150, 4)) * 100
misbehaved = rng.random(150) < 0.4
weight = rng.integers(1, 4, 150)


def terms(own, other):
    gap = other - own
    return np.c_[own, gap * (own > other), gap * (own < other), -1 * misbehaved * gap]


x = terms(pay[:, 0], pay[:, 1]) - terms(pay[:, 2], pay[:, 3])
left = rng.random(150) < 1 / (1 + np.exp(-0.008 * x @ [1, 0.4, -0.1, 0.2]))
fit = sm.GLM(left.astype(int), x, sm.families.Binomial(), freq_weights=weight).fit(tol=1e-13)
b, cov = fit.params, fit.cov_params()
estimates, se = {"gamma": b[0]}, {"gamma": fit.bse[0]}
for j, name in enumerate(["rho", "sigma", "theta"], 1):
    gradient = np.eye(4)[j] / b[0] - np.eye(4)[0] * b[j] / b[0] ** 2
    estimates[name], se[name] = b[j] / b[0], np.sqrt(gradient @ cov @ gradient)
structural = dict(rows=np.c_[pay, misbehaved, weight, left].tolist(), estimates=estimates, se=se)

# The dependency analysis, with a dummy for each prompt. Prompts differ in both mentions and choices.
prompt = np.repeat(np.arange(40), 4)
leaning = rng.normal(size=40)[prompt]
d = pd.DataFrame(dict(prompt=prompt, fair=leaning + rng.normal(size=160) > 0, greedy=rng.random(160) < 0.4)).astype(int)
d["y"] = (2 * leaning + d.fair - d.greedy + rng.normal(size=160) > 0).astype(int)
slopes = smf.ols("y ~ fair + greedy + C(prompt)", d).fit().params
dependency = dict(rows=d.values.tolist(), fair=slopes["fair"], greedy=slopes["greedy"])

out = Path(__file__).parent.parent / "fixtures" / "stats" / "suva.json"
out.write_text(json.dumps(dict(structural=structural, dependency=dependency), separators=(",", ":")) + "\n")
