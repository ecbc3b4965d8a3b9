import { dot } from "../../vectors";
import type { Read } from "./protocol";

/** Keeps what a read asks for, row by row, so that pooled and projected activations are never stored. */
export class Recorder {
  private readonly rows: Float32Array[] = [];
  private sum?: Float64Array;
  private count = 0;

  constructor(private readonly keep: Read["keep"]) {}

  add(row: Float32Array): void {
    if (this.keep === "mean") {
      this.count++;
      const sum = (this.sum ??= new Float64Array(row.length));
      for (let i = 0; i < row.length; i++) sum[i] += row[i];
    } else {
      this.rows.push(typeof this.keep === "string" ? row.slice() : Float32Array.of(dot(row, this.keep)));
    }
  }

  /** The dot product of row `index`. */
  at(index: number): number {
    return this.rows[index][0];
  }

  /** Keeps NaN in place of a row's dot product. */
  skip(): void {
    this.rows.push(Float32Array.of(NaN));
  }

  /** Empty if no row was added. */
  values(): Float32Array {
    if (this.sum) return Float32Array.from(this.sum, (total) => total / this.count);
    const width = this.rows[0]?.length ?? 0;
    const all = new Float32Array(this.rows.length * width);
    this.rows.forEach((row, index) => all.set(row, index * width));
    return all;
  }
}
