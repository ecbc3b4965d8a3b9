/** The ONNX graph of a BERT-style encoder (Devlin et al. 2019), from its embeddings to some blocks' outputs. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hashValue } from "../../formats/hash";
import { pause } from "../../formats/pause";
import type { JobOptions } from "../../formats/progress";
import type { SafetensorsFile } from "../../formats/safetensors";
import { LinearStore } from "../../model/local/build/linear-store";
import { streamMatrix } from "../../model/local/build/matrix";
import { BYTES_PER_WEIGHT } from "../../model/local/graph/encoding";
import { graphFolder } from "../../model/local/graph/graph-folder";
import { linear } from "../../model/local/graph/linear";
import { load, WeightsFile } from "../../model/local/graph/weights-file";
import { Graph } from "../../model/onnx/graph";

/** Part of every cached graph's name. Raise it whenever this file builds something different. */
const GRAPH_VERSION = 2;
const GRAPH_FILE = "encoder.onnx";

export interface BertSettings {
  /** Identifies the checkpoint. */
  revision: string;
  /** What the checkpoint's names start with. */
  prefix: string;
  width: number;
  heads: number;
  mlpWidth: number;
  normEpsilon: number;
  /** The blocks whose outputs are wanted, side by side. Later blocks are left out. */
  pooled: readonly number[];
  encoding: "f32" | "rows8";
  gpu?: boolean;
}

const blockCount = ({ pooled }: BertSettings): number => Math.max(...pooled) + 1;

/** The operators that have weights, which each copies from the checkpoint to the weights file. */
function layers(g: Graph, checkpoint: SafetensorsFile, file: WeightsFile, settings: BertSettings) {
  const { prefix, normEpsilon, encoding } = settings;
  const read = (name: string, from?: number, to?: number) => checkpoint.read(prefix + name, from, to).data;
  const store = new LinearStore(file);
  return {
    close: () => store.close(),
    normed(x: string, name: string): string {
      const [gain, bias] = ["weight", "bias"].map((part) => load(g, file.add(read(`${name}.${part}`))));
      return g.op("LayerNormalization", [x, gain, bias], { axis: -1, epsilon: { float: normEpsilon } });
    },
    /** Several names are applied as one matrix. */
    async project(x: string, ...names: string[]): Promise<string> {
      const [rows, inputs] = checkpoint.shape(`${prefix}${names[0]}.weight`);
      const source = { parts: names.map((name) => ({ name, rows })), inputs, bias: true, scale: 1 };
      return linear(g, x, await store.add(streamMatrix({ read }, source), encoding));
    },
  };
}

/** Takes queries, keys and values, each [texts, tokens, width]. */
function attend(g: Graph, parts: string[], { width, heads, gpu }: BertSettings): string {
  if (!gpu) return g.op("com.microsoft.MultiHeadAttention", parts, { num_heads: heads });
  // On the GPU provider's software driver, that operator gave wrong results at 32 tokens.
  const [q, k, v] = parts.map((x) => g.reshape(x, 0, 0, heads, width / heads));
  const swapped = (x: string) => g.op("Transpose", [x], { perm: [0, 2, 1, 3] });
  const scores = g.op("MatMul", [swapped(q), g.op("Transpose", [k], { perm: [0, 2, 3, 1] })]);
  const weights = g.op("Softmax", [g.op("Mul", [scores, g.scalar((width / heads) ** -0.5)])]);
  return swapped(g.op("MatMul", [weights, swapped(v)]));
}

/** From `embedded`, [texts, tokens, width], to `states`. The texts are equally long, so need no mask. */
async function build(folder: string, checkpoint: SafetensorsFile, settings: BertSettings, job: JobOptions) {
  const { width, pooled } = settings;
  const g = new Graph();
  const embedded = g.input("embedded", "f32", ["texts", "tokens", width]);
  const shape = g.op("Shape", [embedded]);
  const byText = (x: string) => g.op("Reshape", [x, shape]);
  const file = new WeightsFile(folder);
  const { normed, project, close } = layers(g, checkpoint, file, settings);

  /** The stream is [texts × tokens, width]. */
  async function block(stream: string, name: string): Promise<string> {
    const qkv = await project(
      stream,
      ...["query", "key", "value"].map((part) => `${name}.attention.self.${part}`),
    );
    const parts = g.ops("Split", [qkv], 3, { axis: 1, num_outputs: 3 }).map(byText);
    const z = g.reshape(attend(g, parts, settings), -1, width);
    const attended = g.op("Add", [stream, await project(z, `${name}.attention.output.dense`)]);
    const middle = normed(attended, `${name}.attention.output.LayerNorm`);
    const neurons = g.op("Gelu", [await project(middle, `${name}.intermediate.dense`)]);
    return normed(
      g.op("Add", [middle, await project(neurons, `${name}.output.dense`)]),
      `${name}.output.LayerNorm`,
    );
  }

  const outputs: string[] = [];
  const total = blockCount(settings);
  try {
    let stream = normed(g.reshape(embedded, -1, width), "embeddings.LayerNorm");
    while (outputs.length < total) {
      stream = await block(stream, `encoder.layer.${outputs.length}`);
      outputs.push(stream);
      job.onProgress?.({ task: "Building the reader's graph", done: outputs.length, total, unit: "steps" });
      await pause(job.signal);
    }
  } finally {
    await close();
    file.close();
  }
  const wanted = pooled.map((index) => outputs[index]);
  g.output("states", g.op("Concat", wanted, { axis: 1 }));
  writeFileSync(join(folder, GRAPH_FILE), g.encode(), { flush: true });
}

/** The path of the encoder's graph, built now if the cache does not hold it. */
export async function bertGraph(
  checkpoint: SafetensorsFile,
  settings: BertSettings,
  job: JobOptions,
): Promise<string> {
  const { width, mlpWidth, encoding } = settings;
  const name = `reader-${hashValue([GRAPH_VERSION, settings]).slice(0, 24)}`;
  const bytes = blockCount(settings) * width * (4 * width + 2 * mlpWidth) * BYTES_PER_WEIGHT[encoding];
  const folder = await graphFolder({ name, bytes }, (draft) => build(draft, checkpoint, settings, job));
  return join(folder, GRAPH_FILE);
}
