import { transpose } from "../../../formats/tensor";
import { Graph } from "../../onnx/graph";
import { type InferenceSession, openSession, tensor } from "../../onnx/runtime";
import { rowOf } from "../../vectors";
import { type Encoding, GROUP, type RoundedEncoding, type StoredLinear } from "../graph/encoding";
import type { Matrix } from "./matrix";
import { buildGains, buildRounding } from "./rounding-graph";
import { massiveChannels, type Samples, smoothingFactors, weighted } from "./smoothing";
import type { WeightsFile } from "../graph/weights-file";

/** Writes `columns`, [inputs, some outputs], into `matrix`, [inputs, outputs], from column `first` on. */
function setColumns<T extends Float32Array | Int8Array>(
  matrix: T,
  first: number,
  columns: T,
  inputs: number,
): void {
  const [outputs, count] = [matrix.length / inputs, columns.length / inputs];
  for (let i = 0; i < inputs; i++)
    matrix.set(columns.subarray(i * count, (i + 1) * count), i * outputs + first);
}

/** Some columns of a matrix, [outputs, channels]. */
function columnsOf({ pieces, inputs }: Matrix, channels: number[]): Float32Array {
  const kept: number[] = [];
  for (const piece of pieces()) {
    for (let row = 0; row * inputs < piece.length; row++)
      kept.push(...channels.map((channel) => rowOf(piece, row, inputs)[channel]));
  }
  return Float32Array.from(kept);
}

/** Encodes projections, and appends them to a weights file. */
export class LinearStore {
  private readonly sessions = new Map<string, InferenceSession>();

  constructor(
    private readonly file: WeightsFile,
    private readonly threads?: number,
  ) {}

  /** Without `samples`, each weight is rounded to its nearest level. */
  async add(matrix: Matrix, encoding: Encoding, samples?: Samples): Promise<StoredLinear> {
    const { inputs, outputs, bias } = matrix;
    const common = { encoding, inputs, outputs, bias: bias && this.file.add(bias) };
    if (encoding === "f32")
      return { ...common, weights: this.file.addPieces(matrix.pieces(), [outputs, inputs]) };
    if (encoding === "columns32")
      return { ...common, weights: this.file.add(this.turned(matrix), [inputs, outputs]) };
    if (!samples) {
      const plain = await this.round(
        matrix,
        encoding,
        new Float32Array(inputs),
        new Float32Array(inputs).fill(1),
      );
      return { ...common, ...plain };
    }
    const channels = massiveChannels(samples, inputs);
    const values = weighted(samples, inputs);
    const factors = smoothingFactors(values, matrix.pieces(), { inputs, exact: channels });
    const exact = channels.length
      ? { channels, weights: this.file.add(columnsOf(matrix, channels), [outputs, channels.length]) }
      : undefined;
    return {
      ...common,
      ...(await this.round(matrix, encoding, values, factors)),
      smoothing: this.file.add(factors),
      exact,
    };
  }

  async close(): Promise<void> {
    for (const session of this.sessions.values()) await session.release();
  }

  private turned({ pieces, inputs, outputs }: Matrix): Float32Array {
    const matrix = new Float32Array(inputs * outputs);
    let first = 0;
    for (const piece of pieces()) {
      const rows = piece.length / inputs;
      setColumns(matrix, first, transpose(piece, rows, inputs), inputs);
      first += rows;
    }
    return matrix;
  }

  private async session<Sizes extends unknown[]>(
    build: (g: Graph, ...sizes: Sizes) => void,
    ...sizes: Sizes
  ) {
    const key = `${build.name} ${sizes}`;
    if (!this.sessions.has(key)) {
      const g = new Graph();
      build(g, ...sizes);
      const options = {
        graphOptimizationLevel: "disabled",
        enableMemPattern: false,
        threads: this.threads,
      } as const;
      this.sessions.set(key, await openSession(g.encode(), options));
    }
    return this.sessions.get(key)!;
  }

  private async round(
    { pieces, inputs, outputs }: Matrix,
    encoding: RoundedEncoding,
    samples: Float32Array,
    factors: Float32Array,
  ): Promise<Pick<StoredLinear, "weights" | "scales">> {
    const count = samples.length / inputs;
    const gains = await (
      await this.session(buildGains, inputs, count)
    ).run({
      samples: tensor(samples, [count, inputs]),
      factors: tensor(factors, [inputs]),
    });
    const rounding = await this.session(buildRounding, inputs, count, encoding);
    const feeds = {
      ...gains,
      factors: tensor(
        factors.map((factor) => factor && 1 / factor),
        [inputs],
      ),
    };

    const groups = encoding === "rows8" ? 1 : Math.ceil(inputs / GROUP);
    const groupBytes = encoding === "rows8" ? inputs : encoding === "groups8" ? GROUP : GROUP / 2;
    const levels = new (encoding === "rows8" ? Int8Array : Uint8Array)(outputs * groups * groupBytes);
    const scales = new Float32Array(outputs * groups);
    let first = 0;
    for (const piece of pieces()) {
      const rows = piece.length / inputs;
      const rounded = await rounding.run({ ...feeds, weights: tensor(piece, [rows, inputs]) });
      if (levels instanceof Int8Array) setColumns(levels, first, rounded.levels.data as Int8Array, inputs);
      else levels.set(rounded.levels.data as Uint8Array, first * groups * groupBytes);
      scales.set(rounded.scales.data as Float32Array, first * groups);
      first += rows;
    }
    return encoding === "rows8"
      ? { weights: this.file.add(levels, [inputs, outputs]), scales: this.file.add(scales) }
      : {
          weights: this.file.add(levels, [outputs, groups, groupBytes]),
          scales: this.file.add(scales, [outputs, groups]),
        };
  }
}
