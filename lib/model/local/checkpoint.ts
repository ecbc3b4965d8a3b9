import { SafetensorsFile } from "../../formats/safetensors";
import { type Architecture, linearsOf, normsOf } from "./families/architecture";

/** Buffers that old checkpoints saved although they follow from the settings. */
const DERIVED = /rotary_emb\.inv_freq$/;

/** A model's safetensors files, checked against its architecture. */
export class Checkpoint {
  private readonly files: SafetensorsFile[] = [];
  private readonly tensors = new Map<string, { file: SafetensorsFile; name: string }>();

  constructor(
    paths: readonly string[],
    private readonly model: Architecture,
  ) {
    try {
      for (const path of paths) this.files.push(new SafetensorsFile(path));
      this.index();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Rows `from` to `to` of a tensor, which must all be finite. */
  read(name: string, from?: number, to?: number): Float32Array {
    const stored = this.tensors.get(name)!;
    const { data } = stored.file.read(stored.name, from, to);
    let zero = 0;
    for (let i = 0; i < data.length; i++) zero += data[i] * 0;
    if (zero !== 0) {
      throw new Error(
        `${stored.file.path}: ${stored.name} holds NaN or infinite weights, so logits would be NaN`,
      );
    }
    return data;
  }

  /** The stream before the first block, [tokens, width]. Read from disk: exact, and it takes no memory. */
  embed(ids: ArrayLike<number>): Float32Array {
    const { embedding, width } = this.model;
    const stream = new Float32Array(ids.length * width);
    for (let token = 0; token < ids.length; token++) {
      const row = this.read(embedding.name, ids[token], ids[token] + 1);
      for (let i = 0; i < width; i++) stream[token * width + i] = row[i] * embedding.scale;
    }
    return stream;
  }

  close(): void {
    for (const file of this.files.splice(0)) file.close();
  }

  private expectedShapes(): Map<string, number[]> {
    const { embedding, vocabulary, width } = this.model;
    const shapes = new Map([[embedding.name, [vocabulary, width]]]);
    for (const [name, length] of normsOf(this.model)) shapes.set(name, [length]);
    for (const { parts, inputs, bias } of linearsOf(this.model)) {
      for (const { name, rows } of parts) {
        shapes.set(`${name}.weight`, [rows, inputs]);
        if (bias) shapes.set(`${name}.bias`, [rows]);
      }
    }
    return shapes;
  }

  private index(): void {
    const expected = this.expectedShapes();
    for (const file of this.files) {
      for (const name of file.names.filter((name) => !DERIVED.test(name))) {
        // A model saved without its head has no "model." before its names.
        const known = [name, `model.${name}`].find((candidate) => expected.has(candidate));
        if (!known)
          throw new Error(`${file.path} holds ${name}, which config.json gives no place in the model`);
        const [found, wanted] = [String(file.shape(name)), String(expected.get(known))];
        if (found !== wanted) {
          throw new Error(`${file.path}: ${name} has shape [${found}], but config.json implies [${wanted}]`);
        }
        this.tensors.set(known, { file, name });
      }
    }
    if (this.model.tied) {
      const twins = [this.model.embedding.name, `${this.model.head.parts[0].name}.weight`];
      const present = this.tensors.get(twins[0]) ?? this.tensors.get(twins[1]);
      for (const name of twins) if (present && !this.tensors.has(name)) this.tensors.set(name, present);
    }
    const missing = [...expected.keys()].filter((name) => !this.tensors.has(name));
    if (missing.length) {
      const others = missing.length > 1 ? ` and ${missing.length - 1} more tensors` : "";
      throw new Error(`${this.files.map((file) => file.path).join(", ")}: ${missing[0]}${others} missing`);
    }
  }
}
