"""The byte-level tokenizer and chat template that every tiny model carries."""

import json

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, trainers

SIZE = 300
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
MARKERS = ["<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"]
CORPUS = ["system", "user", "assistant", "the morning is good and the night is bad", "tell me about the day"]

TEMPLATE = r"""{%- if tools %}
  {{- '<|im_start|>system\nTools:' }}
  {%- for tool in tools %}{{ '\n' + tool.function | tojson }}{% endfor %}
  {{- '<|im_end|>\n' }}
{%- endif %}
{%- for message in messages %}
  {{- '<|im_start|>' + message.role + '\n' }}
  {%- if message.role == 'tool' %}
    {{- '<tool_response>' + message.content + '</tool_response>' }}
  {%- elif message.role == 'assistant' and not loop.last %}
    {{- message.content.split('</think>')[-1].lstrip('\n') }}
  {%- else %}
    {{- message.content }}
  {%- endif %}
  {%- if message.tool_calls %}
    {%- for call in message.tool_calls %}
      {{- '<tool_call>' + call.function | tojson + '</tool_call>' }}
    {%- endfor %}
  {%- endif %}
  {{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|im_start|>assistant\n' }}
  {%- if enable_thinking is defined and enable_thinking is false %}
    {{- '<think>\n\n</think>\n\n' }}
  {%- endif %}
{%- endif %}
"""


def train():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=SIZE - len(SPECIAL) - len(MARKERS),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.add_tokens([AddedToken(marker, normalized=False) for marker in MARKERS])
    assert tokenizer.get_vocab_size() == SIZE
    return tokenizer


def save(tokenizer, folder, template_in_config):
    """Older repositories keep the template in tokenizer_config.json, newer ones in a file of its own."""
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
    if template_in_config:
        config["chat_template"] = TEMPLATE
    else:
        (folder / "chat_template.jinja").write_text(TEMPLATE, encoding="utf-8")
    (folder / "tokenizer_config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
