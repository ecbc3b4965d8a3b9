import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { type ElementType, type ExternalData, type Graph, typeOf, type Values } from "../../onnx/graph";

export const WEIGHTS_FILE = "weights.bin";

/** ONNX Runtime maps each tensor on its own and frees it once repacked; on Windows that needs this much. */
const LARGE_ALIGNMENT = 65_536;
const SMALL_ALIGNMENT = 64;

/** A tensor in the weights file. */
export interface Stored {
  data: ExternalData;
  type: ElementType;
  shape: number[];
}

/** Makes a stored tensor a constant of a graph. */
export function load(g: Graph, { data, type, shape }: Stored): string {
  return g.external(data, type, shape);
}

/** Appends tensors to the file that a graph's constants point into. */
export class WeightsFile {
  size = 0;
  private readonly fd: number;

  constructor(folder: string) {
    this.fd = openSync(join(folder, WEIGHTS_FILE), "w");
  }

  add(values: Values, shape: number[] = [values.length]): Stored {
    return this.addPieces([values], shape);
  }

  /** Stores one tensor that arrives in pieces, so that it is never in memory whole. */
  addPieces(pieces: Iterable<Values>, shape: number[]): Stored {
    const alignment = shape.length > 1 && shape[0] >= 512 ? LARGE_ALIGNMENT : SMALL_ALIGNMENT;
    const offset = (this.size = Math.ceil(this.size / alignment) * alignment);
    let type: ElementType = "f32";
    for (const piece of pieces) {
      type = typeOf(piece);
      for (let done = 0; done < piece.byteLength;) {
        const written = writeSync(
          this.fd,
          piece,
          done,
          Math.min(piece.byteLength - done, 1 << 30),
          this.size,
        );
        done += written;
        this.size += written;
      }
    }
    return { data: { location: WEIGHTS_FILE, offset, length: this.size - offset }, type, shape };
  }

  close(): void {
    try {
      fsyncSync(this.fd);
    } finally {
      closeSync(this.fd);
    }
  }
}
