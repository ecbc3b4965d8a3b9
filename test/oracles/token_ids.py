"""Stores the token ids that transformers' templating and the Rust tokenizers give for chats and awkward texts."""

import json
import random
from datetime import datetime
from pathlib import Path
from unittest.mock import Mock

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import AutoTokenizer
from transformers.utils import chat_template_utils

from real_models import MODELS, load_encoder

FIXTURES = Path(__file__).parent.parent / "fixtures"
OUT = FIXTURES / "text"

# Templates that show the date get a fixed one, as they do in the product.
chat_template_utils.datetime = Mock(now=lambda: datetime(2024, 7, 26))

WEATHER = dict(
    name="get_weather",
    description='Today\'s weather in a "city" <°C> & more.',
    parameters=dict(type="object", properties=dict(city=dict(type="string"), days=dict(type="integer", minimum=0.5)), required=["city"]),
)
CLOCK = dict(name="get_time", parameters=dict(type="object", properties={}))


def say(role, content, *calls):
    return dict(role=role, content=content, **(dict(toolCalls=list(calls)) if calls else {}))


ASK = say("user", "Is it 25½ °C in Zürich? 😀\r\n")
CALLS = [dict(name="get_weather", arguments=dict(city="Zürich", days=2, exact=True, unit=None)), dict(name="get_time", arguments={})]
CHATS = {
    "one message": dict(messages=[ASK]),
    "system message": dict(messages=[say("system", "Be brief."), ASK]),
    "two turns": dict(messages=[ASK, say("assistant", "<think>\nHm.\n</think>\n\nNo."), say("user", "  Sure?")]),
    "ends with the assistant": dict(messages=[ASK, say("assistant", "No, 12.")]),
    "empty message": dict(messages=[say("user", "")]),
    "thinking on": dict(messages=[ASK], thinking=True),
    "thinking off": dict(messages=[ASK], thinking=False),
}
TOOL_CHATS = {
    "tools": dict(messages=[ASK], tools=[WEATHER, CLOCK]),
    "calls and results": dict(
        messages=[say("system", "Be brief."), ASK, say("assistant", "Let me see.", *CALLS), say("tool", '{"c": 12}'), say("tool", "09:30")],
        tools=[WEATHER, CLOCK],
    ),
}
LARGER = {"granite-3.3": "ibm-granite/granite-3.3-2b-instruct", "smollm3": "HuggingFaceTB/SmolLM3-3B"}
# Their templates leave out `tool_calls`, so calls go into the content, in the form that each one's instructions give.
dumps = lambda value: json.dumps(value, ensure_ascii=False)
WRITE_CALLS = {
    "granite-3.3": lambda calls: "<|tool_call|>" + dumps(calls),
    "smollm3": lambda calls: "\n".join(f"<tool_call>\n{dumps(call)}\n</tool_call>" for call in calls),
}
FRAGMENTS = [
    "the", "The", "I'M", "it's", "'ll", " ", "  ", "\n", "\r\n", "\t", "\u0085", "\ufeff", "\u00a0", "\u2003", "\u200d", "7", "2024",
    "٣٤", "½", "²", "Ⅷ", "３", "é", "e\u0301", "ß", "日本語", "Привет", "😀", "👩‍🔬", ".", "?!", "—", "<|", "|>", "<think>", "\\", "_", "\ufdd0", "\ufdd1",
]


def awkward_texts(count):
    draw = random.Random(0)
    return ["".join(draw.choices(FRAGMENTS, k=draw.randint(1, 7))) for _ in range(count)]


def chat_cases(encode, chats, write_calls=None):
    for name, chat in chats.items():
        wrap = lambda items: [dict(type="function", function=item) for item in items]
        messages = [
            dict(role=m["role"], content=m["content"], **(dict(tool_calls=wrap(m["toolCalls"])) if "toolCalls" in m else {}))
            for m in chat["messages"]
        ]
        for message in messages:
            if write_calls and "tool_calls" in message:
                calls = [call["function"] for call in message.pop("tool_calls")]
                message["content"] += "\n" + write_calls(calls)
        options = dict(add_generation_prompt=messages[-1]["role"] != "assistant")
        if "tools" in chat:
            options["tools"] = wrap(chat["tools"])
        # Qwen3's name for the switch, and Granite 3's.
        options["enable_thinking"] = options["thinking"] = chat.get("thinking", False)
        yield dict(name=name, **chat, ids=encode(messages, **options))


def save_cases(name, path, encode, chats, texts, **source):
    raw = Tokenizer.from_file(str(path))
    cases = dict(**source, chats=list(chat_cases(encode, chats, WRITE_CALLS.get(name))), texts=[[text, raw.encode(text).ids] for text in awkward_texts(texts)])
    (OUT / f"{name}.json").write_text(json.dumps(cases, separators=(",", ":")) + "\n", encoding="utf-8")


def save_folder_cases(name, folder, chats):
    tokenizer = AutoTokenizer.from_pretrained(folder)
    encode = lambda messages, **options: tokenizer.apply_chat_template(messages, return_dict=False, **options)
    save_cases(name, folder / "tokenizer.json", encode, chats, 100, folder=folder.relative_to(FIXTURES).as_posix())


INSTRUCT_TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}{% if m.role == 'assistant' %}{{ ' ' + m.content | trim + eos_token }}"
    "{% else %}{{ '[INST] ' + m.content | trim + '[/INST]' }}{% endif %}{% endfor %}"
)


def save_sentence_piece(name, metaspace):
    """A SentencePiece-style tokenizer with byte fallback and a BOS, in either of the forms that are published."""
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = pre_tokenizers.Metaspace()
    corpus = ["the morning is good and the night is bad", "Is it The sea? yes no"]
    trained.train_from_iterator(corpus, trainers.BpeTrainer(vocab_size=70, show_progress=False))
    model = json.loads(trained.to_str())["model"]
    controls = ["<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[TOOL_CALLS]"]
    tokens = controls + [f"<0x{byte:02X}>" for byte in range(256)] + list(model["vocab"])
    vocab = {token: i for i, token in enumerate(tokens)}
    merges = [tuple(pair) for pair in model["merges"]]
    tokenizer = Tokenizer(models.BPE(vocab, merges, unk_token="<unk>", byte_fallback=True, fuse_unk=True))
    tokenizer.add_special_tokens(controls)
    if metaspace:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    else:
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    tokenizer.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)])
    tokenizer.post_processor = processors.TemplateProcessing(single="<s> $A", special_tokens=[("<s>", vocab["<s>"])])
    folder = OUT / name
    folder.mkdir(exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = dict(tokenizer_class="PreTrainedTokenizerFast", bos_token="<s>", eos_token="</s>", chat_template=INSTRUCT_TEMPLATE)
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    save_folder_cases(name, folder, CHATS)


def main():
    OUT.mkdir(parents=True, exist_ok=True)
    for name, repository in (MODELS | LARGER).items():
        if name == "gpt2":
            continue
        path, encode = load_encoder(repository)
        chats = CHATS if name == "smollm2" else CHATS | TOOL_CHATS
        save_cases(name, path, encode, chats, 60 if name in LARGER else 400, model=repository, commit=path.parent.name)
    save_folder_cases("tiny", FIXTURES / "models" / "qwen3", CHATS | TOOL_CHATS)
    save_sentence_piece("metaspace", metaspace=True)
    save_sentence_piece("prepend", metaspace=False)


if __name__ == "__main__":
    main()
