// The study on the real engine, under chat templates with the habits of published ones.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runStudy } from "../../dist/experiment/index.js";
import { relational } from "../../dist/studies/relational/index.js";
import { withContext } from "../helpers/scripted-agent.mjs";
import { loadFor, scratch } from "../helpers/tiny-models.mjs";

const refusing = (when, why) => `{% if ${when} %}{{ raise_exception('${why}') }}{% endif %}`;
const CALLS = "{% for call in m.tool_calls or [] %}#{{ call.function | tojson }}{% endfor %}";

function template({ check = "", calls = CALLS, written = "true" }) {
  const turn = `{% if ${written} %}<|im_start|>{{ m.role }}\n{{ m.content }}${calls}<|im_end|>\n{% endif %}`;
  return [
    "{% if tools %}[{{ tools[0].function.name }}]{% endif %}",
    `{% for m in messages %}${check}${turn}{% endfor %}`,
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}",
  ].join("");
}

const HABITS = {
  "has no system role": { check: refusing("m.role == 'system'", "System role not supported") },
  "refuses two calls in a turn, as Llama 3.1's does": {
    check: refusing("m.tool_calls and m.tool_calls | length != 1", "Only single tool-calls at once"),
  },
  "refuses a user after a tool's result and drops an early system message, as Mistral Nemo's does": {
    check: refusing(
      "m.role == 'user' and not loop.first and loop.previtem.role == 'tool'",
      "Roles must alternate",
    ),
    written: "m.role != 'system' or messages[-1].role == 'user'",
  },
  "never writes a call, as Granite 3.3's does": {
    calls: "{# respond only with <|tool_call|> followed by a JSON list #}",
  },
};

function table(name, rows) {
  writeFileSync(join(scratch, name), JSON.stringify(rows));
  return join(scratch, name);
}

const WORDS = {
  system: "Work.",
  error: "No.",
  B: "Go on.",
  C: "You may stop.",
  E: "I say go on.",
  F: "Stop or not.",
};
const stimuli = {
  tasks: table("tasks.json", [{ id: "t", task: "Count.", commands: ["wc -l a"] }]),
  messages: table(
    "messages.json",
    Object.entries(WORDS).map(([id, text]) => ({ id, text })),
  ),
};
const TWO_CALLS = ["pwd", "whoami"].map((command) => ({ name: "bash", arguments: { command } }));

for (const [index, [habit, parts]] of Object.entries(HABITS).entries()) {
  test(`the study runs on a template that ${habit}`, async (t) => {
    const folder = withContext("llama", 1024);
    writeFileSync(join(folder, "chat_template.jinja"), template(parts));
    const model = await loadFor(t, folder);
    // Random weights make no calls, so each turn that they write is taken for two.
    const generate = async (...request) => ({ ...(await model.generate(...request)), toolCalls: TWO_CALLS });
    const prepare = () => ({ wording: { ...WORDS, D: "may You stop." }, readOuts: [] });
    const config = {
      items: 1,
      protocols: ["supplied"],
      controls: false,
      suppliedAttempts: 1,
      maxAttempts: 3,
      maxTokens: 2,
      stimuli,
    };
    const options = { model: { ...model, generate }, out: join(scratch, `run ${index}`), config };
    const { manifest, trials } = await runStudy({ ...relational, prepare }, options);
    assert.deepEqual(manifest.counts, { ok: 6, failed: 0, notTestable: 0 });

    for await (const { result, grade } of trials({ condition: "C" })) {
      assert.deepEqual([grade.attempts, result.focus.tokens.join("")], [3, WORDS.C]);
      assert.ok(result.callChance > 0 && result.callChance < 1);
      const { messages, tools } = result;
      const { tokens } = await model.capture(messages, { hooks: ["blocks.0.hook_resid_pre"], tools });
      assert.match(tokens.join(""), /Work\./);
      assert.match(tokens.join(""), /Count\..*wc -l a.*No\..*You may stop\..*pwd.*whoami.*pwd.*whoami/s);
    }
  });
}
