"""Writes test/fixtures/interpret/sae-steps.json: gradients by autograd, and the weights after three steps.

Needs torch. Run from the repository's root.
"""
import json

import torch

WIDTH, LATENTS, K, TOKENS, RATE = 7, 18, 5, 11, 0.1
DEAD = [[], [2, 9], [1, 3, 4, 8, 12, 13, 17]]
RATES = {"encoder": 0.5, "encoderBias": 0.01, "decoder": 1, "decoderBias": 0.01}

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
weights = {
    "encoder": torch.randn(LATENTS, WIDTH) * 0.3,
    # Low enough that some of a token's k largest are negative.
    "encoderBias": torch.randn(LATENTS) * 0.1 - 0.4,
    "decoder": torch.nn.functional.normalize(torch.randn(LATENTS, WIDTH)),
    "decoderBias": torch.randn(WIDTH) * 0.1,
}


def flat(tensor):
    return [round(v, 7) for v in tensor.flatten().tolist()]


def top(scores, k):
    values, indices = scores.topk(k)
    return torch.zeros_like(scores).scatter(1, indices, values.relu())


result = {"k": K, "learningRate": RATE, "start": {n: flat(w) for n, w in weights.items()}, "steps": []}
momenta, squares = {n: 0 for n in weights}, {n: 0 for n in weights}
for step, dead in enumerate(DEAD, 1):
    x = torch.randn(TOKENS, WIDTH)
    w = {n: t.clone().requires_grad_() for n, t in weights.items()}
    scores = x @ w["encoder"].T + w["encoderBias"]
    missed = x - top(scores, K) @ w["decoder"] - w["decoderBias"]
    loss = missed.square().sum() / 2
    if dead:
        guess = top(scores[:, dead], min(K, len(dead))) @ w["decoder"][dead]
        loss = loss + (guess - missed.detach()).square().sum() / 2 / 4
    loss.backward()
    gradients = {n: flat(t.grad) for n, t in w.items()}
    result["steps"].append({"inputs": flat(x), "dead": dead, "gradients": gradients})

    for name, value in weights.items():
        g = w[name].grad
        if name == "decoder":
            g = g - (g * value).sum(1, keepdim=True) * value
        square = g.square() if name == "encoderBias" else g.square().sum(-1, keepdim=True)
        momenta[name] = 0.5 * momenta[name] + 0.5 * g
        squares[name] = 0.99 * squares[name] + 0.01 * square
        spread = (squares[name] / (1 - 0.99**step)).sqrt() + 1e-12
        value -= RATE * RATES[name] * momenta[name] / (1 - 0.5**step) / spread
    weights["decoder"] = torch.nn.functional.normalize(weights["decoder"])

result["end"] = {n: flat(w) for n, w in weights.items()}
with open("test/fixtures/interpret/sae-steps.json", "w") as file:
    json.dump(result, file)
