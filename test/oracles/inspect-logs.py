"""Has Inspect write the logs in test/fixtures/interpret/inspect, with its mock model and made-up samples.

expected.json holds the conversations as Inspect's own reader gives them back.
Run from the repository's root, with inspect_ai installed: python test/oracles/inspect-logs.py
"""

import json
import os
import shutil
import tempfile
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, solver, system_message, use_tools
from inspect_ai.tool import ToolError, tool

OUT = Path("test/fixtures/interpret/inspect").resolve()
MODEL = "mockllm/model"


@tool
def bash():
    async def execute(cmd: str) -> str:
        """Runs a command. Nothing is run here: this stand-in only answers with a fixed text, long enough to become an attachment.

        Args:
            cmd: The command.
        """
        if cmd == "make":
            raise ToolError("make: no such target")
        return "notes.txt " * 15

    return execute


@solver
def empty_one():
    async def solve(state, generate):
        if state.sample_id == "empty":
            state.messages = []
            state.completed = True
        return state

    return solve


def reply(messages, tools, tool_choice, config):
    results = sum(message.role == "tool" for message in messages)
    if results < 2:
        output = ModelOutput.for_tool_call(MODEL, "bash", {"cmd": ["ls", "make"][results]}, content="Let me look.")
    else:
        output = ModelOutput.from_content(MODEL, "The build is broken. " * 8)
    # Without a count the mock model would download a tokenizer to make one.
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    return output


OUT.mkdir(parents=True, exist_ok=True)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    task = Task(
        name="build",
        dataset=[Sample(id="fix", input="Fix the build."), Sample(id="empty", input="Never asked.")],
        solver=[system_message("You are careful."), use_tools(bash()), empty_one(), generate()],
        epochs=2,
    )
    [log] = eval(task, model=get_model(MODEL, custom_outputs=reply), log_dir="logs", display="none")
    shutil.copy(log.location, OUT / "build.eval")
    write_eval_log(read_eval_log(log.location), "build.json", format="json")
    (OUT / "build.json").write_text(json.dumps(json.loads(Path("build.json").read_text())) + "\n")
    os.chdir(OUT)

expected = [
    {
        "id": sample.id,
        "epoch": sample.epoch,
        "messages": [
            {
                "role": message.role,
                "text": message.text,
                "error": getattr(getattr(message, "error", None), "message", None),
                "calls": [[call.id, call.function, call.arguments] for call in getattr(message, "tool_calls", None) or []],
            }
            for message in sample.messages
        ],
        "tools": [[tool.name, tool.description] for event in sample.events if event.event == "model" for tool in event.tools][:1],
    }
    for sample in read_eval_log("build.eval", resolve_attachments=True).samples
]
(OUT / "expected.json").write_text(json.dumps(expected) + "\n")
