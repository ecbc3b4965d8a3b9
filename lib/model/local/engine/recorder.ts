import { dot } from "../../vectors";
import type { Read } from "./protocol";

/** Keeps what a read asks for, row by row, so that pooled and projected activations are never stored. */
export class Recorder {
  private readonly rows: Float32Array[] = [];
  private sum?: Float64Array;
  private count = 0;

  constructor(private readonly keep: Read["keep"]) {}

  add(row: Float32Array): void {
    this.count++;
    if (this.keep === "mean") {
      const sum = (this.sum ??= new Float64Array(row.length));
      for (let i = 0; i < row.length; i++) sum[i] += row[i];
    } else {
      this.rows.push(this.keep === "rows" ? row.slice() : Float32Array.of(dot(row, this.keep)));
    }
  }

  values(): Float32Array {
    if (this.sum) return Float32Array.from(this.sum, (total) => total / this.count);
    const width = this.rows[0]?.length ?? 0;
    const all = new Float32Array(this.rows.length * width);
    this.rows.forEach((row, index) => all.set(row, index * width));
    return all;
  }
}
