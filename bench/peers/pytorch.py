"""PyTorch transformers with forward hooks: batched, with a KV cache, in bf16 where the device has it and otherwise in f32.

Arguments: model folder, threads, device.
Reads jobs (see ../workloads.mjs) from standard input and answers each with a line of JSON.
"""

import inspect
import json
import sys
import time
from os.path import commonprefix

import torch
import transformers
from transformers import AutoModelForCausalLM, DynamicCache

CAPTURE_ROWS = 32


class Batch:
    """Rows that share a KV cache. Padding is masked wherever it falls, and positions skip it."""

    def __init__(self, model, job):
        self.model = model
        self.cache = DynamicCache(config=model.config)
        # The argument's name depends on the version, and a wrong one would be ignored without a word.
        name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
        self.options = {name: self.cache, "use_cache": True, "logits_to_keep": 1}
        self.direction = torch.tensor(job["direction"], dtype=model.dtype)
        strengths = torch.tensor([float(chat.get("strength", 0)) for chat in job["chats"]])
        self.strengths = strengths if strengths.any() else None
        self.read = job.get("read", False)
        self.mask = torch.zeros(len(strengths), 0, dtype=torch.long)

    def hook(self, _module, _args, hidden):
        if self.strengths is not None:
            # The reply's positions: the last of the prompt, then each new one.
            hidden[:, -1] += (self.strengths * hidden[:, -1].norm(dim=-1))[:, None] * self.direction
        if self.read:
            self.probe = hidden[:, -1] @ self.direction
        return hidden

    def feed(self, chunks):
        """Appends a list of ids to each row, and returns the logits at its last."""
        width = max(map(len, chunks))
        ids = torch.tensor([[0] * (width - len(chunk)) + chunk for chunk in chunks])
        real = torch.tensor([[0] * (width - len(chunk)) + [1] * len(chunk) for chunk in chunks])
        self.mask = torch.cat([self.mask, real], dim=1)
        positions = (self.mask.cumsum(dim=1)[:, -width:] - 1).clamp(min=0)
        output = self.model(ids, attention_mask=self.mask, position_ids=positions, **self.options)
        return output.logits[:, -1]

    def keep(self, rows):
        """Keeps these rows, in this order. A row may be named more than once."""
        rows = torch.tensor(rows)
        self.cache.batch_select_indices(rows)
        self.mask = self.mask[rows]
        if self.strengths is not None:
            self.strengths = self.strengths[rows]


def share_beginning(batch, prompts):
    """Computes once what all prompts have in common, and returns its length."""
    shared = commonprefix([prompt[:-1] for prompt in prompts])
    if len(prompts) == 1 or not shared:
        return 0
    batch.mask = batch.mask[:1]
    strengths, batch.strengths = batch.strengths, None
    batch.feed([shared])
    batch.keep([0] * len(prompts))
    batch.strengths = strengths
    return len(shared)


def steps_of(reply):
    return len(reply["ids"]) + reply["ended"]


def write_replies(batch, chunks, replies, is_last_turn, seen):
    """One turn of every row. A finished row leaves the batch, unless a later turn needs its cache."""
    for step in range(max(map(steps_of, replies))):
        if step > 0:
            active = [row for row, reply in enumerate(replies) if step < steps_of(reply)]
            if is_last_turn and len(active) < len(replies):
                batch.keep(active)
                replies = [replies[row] for row in active]
            chunks = [[reply["ids"][step - 1]] if step < steps_of(reply) else [] for reply in replies]
        logits = batch.feed(chunks)
        picks = logits.argmax(dim=-1).tolist()
        writing = [row for row, reply in enumerate(replies) if step < len(reply["ids"])]
        seen["tokens"] += sum(step < steps_of(reply) for reply in replies)
        seen["agreed"] += [picks[row] == replies[row]["ids"][step] for row in writing]
        if batch.read:
            logprobs = logits.log_softmax(dim=-1)
            seen["entropy"] += (-(logprobs.exp() * logprobs).sum(dim=-1))[writing].tolist()
            seen["probe"] += batch.probe[writing].tolist()


def mean(values):
    return sum(values) / max(len(values), 1)


def generate(model, job):
    chats = job["chats"]
    batch = Batch(model, job)
    seen = dict(tokens=0, agreed=[], entropy=[], probe=[])
    turns = len(chats[0]["turns"])
    with model.model.layers[job["block"]].register_forward_hook(batch.hook):
        shared = share_beginning(batch, [chat["turns"][0] for chat in chats])
        chunks = [chat["turns"][0][shared:] for chat in chats]
        for turn in range(turns):
            replies = [chat["replies"][turn] for chat in chats]
            write_replies(batch, chunks, replies, turn == turns - 1, seen)
            if turn < turns - 1:
                # A reply that was cut off has a last token that the model has not read yet.
                unread = [[] if reply["ended"] else reply["ids"][-1:] for reply in replies]
                chunks = [rest + chat["turns"][turn + 1] for rest, chat in zip(unread, chats)]
    means = {name: mean(seen[name]) for name in ("entropy", "probe") if batch.read}
    return dict(tokens=seen["tokens"], agreement=mean(seen["agreed"]), means=means)


class Reached(Exception):
    """Carries a block's output out of the forward pass, so that later blocks do not run."""


def capture(model, job):
    def stop(_module, _args, hidden):
        raise Reached(hidden)

    texts = sorted(job["texts"], key=len)
    activations = []
    with model.model.layers[job["block"]].register_forward_hook(stop):
        for start in range(0, len(texts), CAPTURE_ROWS):
            rows = texts[start : start + CAPTURE_ROWS]
            # Padding on the right needs no mask: no real token can attend to it.
            ids = torch.tensor([row + [0] * (len(rows[-1]) - len(row)) for row in rows])
            try:
                model.model(ids, use_cache=False)
            except Reached as reached:
                activations += [hidden[: len(row)] for hidden, row in zip(reached.args[0].cpu(), rows)]
    norm = mean([hidden[-1].float().norm().item() for hidden in activations])
    return dict(tokens=sum(map(len, activations)), means=dict(norm=norm))


def has_bf16():
    """Whether the processor multiplies in bf16. Emulated, it is slower than f32."""
    features = torch.cpu.get_capabilities()
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def main():
    folder, threads, device = sys.argv[1:]
    if device == "gpu":
        torch.set_default_device(torch.accelerator.current_accelerator())
    dtype = torch.bfloat16 if device == "gpu" or has_bf16() else torch.float32
    torch.set_num_threads(int(threads))
    transformers.logging.disable_progress_bar()
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, attn_implementation="sdpa").eval()
    model.to(torch.get_default_device())
    description = f"PyTorch {torch.__version__}, transformers {transformers.__version__}, {dtype}, {model.device}"
    print(json.dumps(dict(description=description)), flush=True)
    for line in sys.stdin:
        job = json.loads(line)
        start = time.perf_counter()
        with torch.inference_mode():
            result = (generate if "chats" in job else capture)(model, job)
        print(json.dumps(dict(result, seconds=time.perf_counter() - start)), flush=True)


if __name__ == "__main__":
    main()
