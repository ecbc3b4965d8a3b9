import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { readSafetensors } from "../../dist/formats/safetensors.js";
import { assertClose, copyTiny, scratch, tinyJson, tinyPath } from "../helpers/tiny-models.mjs";

const BIN = fileURLToPath(new URL("../../bin/affect-lab.js", import.meta.url));
const MODEL = ["--model", tinyPath("llama"), "--threads", "1"];
const HOOK = "blocks.1.hook_resid_post";

const cli = (...args) => spawnSync(process.execPath, [BIN, ...args], { cwd: scratch, encoding: "utf8" });

function file(name, content) {
  writeFileSync(join(scratch, name), content);
  return name;
}

test("every command has help", () => {
  for (const command of ["run", "report", "generate", "capture"]) {
    const { status, stdout } = cli(command, "--help");
    assert.equal(status, 0);
    assert.match(stdout, new RegExp(`^Usage: affect-lab ${command}`));
  }
});

test("bad usage exits with 2 and one line that names the cause", () => {
  const capture = ["capture", ...MODEL, "--out", "never.safetensors", "--input"];
  const cases = [
    [["genrate"], /unknown command 'genrate'/],
    [["generate"], /--prompt/],
    [["generate", "--prompt", "x", "--vad", "1,2"], /three numbers from -10 to 10/],
    [["generate", "--prompt", "x", "--vad", "0,0,11"], /three numbers from -10 to 10/],
    [["generate", "--prompt", "x", "--max-tokens", "many"], /whole number above 0/],
    [["generate", "--prompt", "x", "--base-url", "http://127.0.0.1"], /needs --model/],
    [["run", "e-steer", "--profile", "huge"], /quick, reference, paper/],
    [["run", "esteer"], /no study esteer/],
    [[...capture, "absent.csv", "--hook", HOOK], /absent.csv/],
    [
      [...capture, file("other.csv", "a,b\n1,2\n"), "--hook", HOOK],
      /no column "text", and no column "ids". It has "a", "b"/,
    ],
  ];
  for (const [args, cause] of cases) {
    const { status, stdout, stderr } = cli(...args);
    assert.deepEqual([status, stdout, stderr.trim().split("\n").length], [2, "", 1], `${args}: ${stderr}`);
    assert.match(stderr, cause);
  }
});

test("generate prints one object, the same for the same seed", () => {
  const text = (seed) => {
    const { status, stdout } = cli(
      "generate",
      ...MODEL,
      "--prompt",
      "Hi",
      "--vad",
      "0,0,0",
      "--temperature",
      "1",
      "--seed",
      seed,
      "--max-tokens",
      "12",
      "--json",
    );
    assert.equal(status, 0);
    return JSON.parse(stdout).text;
  };
  const first = text("1");
  assert.equal(text("1"), first);
  assert.notEqual(text("2"), first);
});

test("capture writes PyTorch's values for ids, and a tensor for each row of a table", () => {
  const { ids } = tinyJson("llama", "expected.json");
  const lines = file("ids.jsonl", `${JSON.stringify({ ids: [1, 2, 3] })}\r\n${JSON.stringify({ ids })}\r\n`);
  const capture = (input) => {
    const { status, stderr } = cli(
      "capture",
      ...MODEL,
      "--precision",
      "f32",
      "--input",
      input,
      "--hook",
      HOOK,
      "--hook",
      "logits",
      "--out",
      "new folder/out.safetensors",
    );
    assert.equal(status, 0, stderr);
    return readSafetensors(join(scratch, "new folder", "out.safetensors")).tensors;
  };
  const tensors = capture(lines);
  const expected = readSafetensors(tinyPath("llama", "expected.safetensors")).tensors;
  assert.deepEqual(Object.keys(tensors), [`0.${HOOK}`, "0.logits", `1.${HOOK}`, "1.logits"]);
  for (const hook of [HOOK, "logits"])
    assertClose(tensors[`1.${hook}`].data, expected[hook].data, 1e-4, hook);

  const fromText = capture(file("my texts.csv", '\uFEFFid;Text\r\n1;"x;y"\r\n2;007\r\n'));
  assert.deepEqual(
    [fromText[`0.${HOOK}`].shape, fromText["1.logits"].shape],
    [
      [3, 32],
      [3, 300],
    ],
  );
});

test("a failure names its cause and writes no file", () => {
  const input = file("long.jsonl", `{"text":"fine"}\n${JSON.stringify({ text: "z".repeat(300) })}\n`);
  const rest = ["--input", input, "--hook", HOOK, "--out", "never.safetensors"];
  assert.match(cli("capture", ...MODEL, ...rest).stderr, /long.jsonl, row 2: The prompt has 300 tokens/);
  const { status, stderr } = cli(
    "capture",
    "--model",
    copyTiny("llama", { config: { model_type: "rwkv" } }),
    ...rest,
  );
  assert.equal(status, 1);
  assert.match(stderr, /model_type = "rwkv" is not supported/);
  assert.ok(!existsSync(join(scratch, "never.safetensors")));
});
