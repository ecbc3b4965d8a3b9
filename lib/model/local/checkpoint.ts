import { SafetensorsFile } from "../../formats/safetensors";
import { allFinite, transpose } from "../../formats/tensor";
import { addScaled, rowOf } from "../vectors";
import { adaptedModules, type LowRank, merge, modelName, readLowRank, replacements } from "./adapter/lora";
import type { AdapterSettings } from "./adapter/settings";
import { type Architecture, linearsOf, type VectorSource, vectorsOf } from "./families/architecture";

/** Buffers that old checkpoints saved although they follow from the settings. */
const DERIVED = /rotary_emb\.inv_freq$/;

/** A name without the wrappers that differ with the class that saved the model. */
const bare = (name: string): string => name.replace(/^(model\.|language_model\.|transformer\.)+/, "");

/** A tensor that the model needs, with `shape` as we use it. */
interface Wanted {
  name: string;
  shape: number[];
  transposed?: boolean;
}

export function wantedTensors(model: Architecture): Wanted[] {
  const { embedding, positions, vocabulary, context, width } = model;
  return [
    { name: embedding.name, shape: [vocabulary, width] },
    ...(positions ? [{ name: positions, shape: [context, width] }] : []),
    ...vectorsOf(model),
    ...linearsOf(model).flatMap(({ parts, inputs, bias, transposed }) =>
      parts.flatMap(({ name, rows }) => [
        { name: `${name}.weight`, shape: [rows, inputs], transposed },
        ...(bias ? [{ name: `${name}.bias`, shape: [rows] }] : []),
      ]),
    ),
  ];
}

/** A model's safetensors files, checked against its architecture, with any adapter merged in as they are read. */
export class Checkpoint {
  private readonly files: SafetensorsFile[] = [];
  /** By bare name. */
  private readonly wanted: Map<string, Wanted>;
  private readonly tensors = new Map<string, { file: SafetensorsFile; name: string }>();
  private readonly changes = new Map<string, LowRank>();
  /** The transposed matrix that was read last, since its rows are asked for a few at a time. */
  private turned?: { name: string; data: Float32Array };

  constructor(
    paths: readonly string[],
    private readonly model: Architecture,
    adapter?: AdapterSettings,
  ) {
    this.wanted = new Map(wantedTensors(model).map((tensor) => [bare(tensor.name), tensor]));
    try {
      for (const path of paths) this.files.push(new SafetensorsFile(path));
      this.index();
      if (adapter) this.adapt(adapter);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Rows `from` to `to` of a tensor, which must all be finite. */
  read(name: string, from = 0, to?: number): Float32Array {
    const data = this.rows(name, from, to);
    const change = this.changes.get(name);
    if (change) merge(data, from, change);
    if (!allFinite(data)) {
      const stored = this.tensors.get(name)!;
      const what = change ? `${stored.name}, with the adapter,` : stored.name;
      throw new Error(`${stored.file.path}: ${what} holds NaN or infinite weights, so logits would be NaN`);
    }
    return data;
  }

  vector({ name, offset = 0 }: Omit<VectorSource, "shape">): Float32Array {
    return this.read(name).map((value) => value + offset);
  }

  /**
   * The two parts of the stream before the first block, each [tokens, width]; `placed` is zero unless positions
   * are learned. Read from disk: exact, and it takes no memory.
   */
  embed(ids: readonly number[], positions: readonly number[]): Record<"embedded" | "placed", Float32Array> {
    const { embedding, positions: table, width } = this.model;
    const [embedded, placed] = [new Float32Array(ids.length * width), new Float32Array(ids.length * width)];
    ids.forEach((id, token) => {
      addScaled(rowOf(embedded, token, width), this.read(embedding.name, id, id + 1), embedding.scale);
      if (table) placed.set(this.read(table, positions[token], positions[token] + 1), token * width);
    });
    return { embedded, placed };
  }

  close(): void {
    for (const file of this.files.splice(0)) file.close();
  }

  private rows(name: string, from: number, to?: number): Float32Array {
    const stored = this.tensors.get(name)!;
    const { shape, transposed } = this.wanted.get(bare(name))!;
    if (!transposed) return stored.file.read(stored.name, from, to).data;
    if (this.turned?.name !== name)
      this.turned = { name, data: transpose(stored.file.read(stored.name).data, shape[1], shape[0]) };
    return this.turned.data.slice(from * shape[1], (to ?? shape[0]) * shape[1]);
  }

  /** The place in the model of what a file calls `name`; none for a tensor that text does not need. */
  private placeOf(file: SafetensorsFile, name: string): Wanted | undefined {
    const place = this.wanted.get(bare(name));
    const { unused } = this.model;
    if (place || DERIVED.test(name) || (unused && new RegExp(unused).test(bare(name)))) return place;
    throw new Error(`${file.path} holds ${name}, which config.json gives no place in the model`);
  }

  private add(file: SafetensorsFile, name: string, place: Wanted | undefined, hint = ""): void {
    if (!place) return;
    const [found, wanted] = [file.shape(name), place.transposed ? place.shape.toReversed() : place.shape];
    if (String(found) !== String(wanted)) {
      throw new Error(
        `${file.path}: ${name} has shape [${found}], but config.json implies [${wanted}]${hint}`,
      );
    }
    this.tensors.set(place.name, { file, name });
  }

  private index(): void {
    for (const file of this.files)
      for (const name of file.names) this.add(file, name, this.placeOf(file, name));
    if (this.model.tied) {
      const twins = [this.model.embedding.name, `${this.model.head.parts[0].name}.weight`];
      const present = this.tensors.get(twins[0]) ?? this.tensors.get(twins[1]);
      for (const name of twins) if (present && !this.tensors.has(name)) this.tensors.set(name, present);
    }
    const missing = [...this.wanted.values()].filter(({ name }) => !this.tensors.has(name));
    if (missing.length) {
      const others = missing.length > 1 ? ` and ${missing.length - 1} more tensors` : "";
      throw new Error(
        `${this.files.map((file) => file.path).join(", ")}: ${missing[0].name}${others} missing`,
      );
    }
  }

  private adapt(settings: AdapterSettings): void {
    const file = new SafetensorsFile(settings.weights);
    this.files.push(file);
    const hint = ". The adapter is for another model, or adds tokens: then merge it with PEFT first.";
    for (const name of replacements(file)) this.add(file, name, this.placeOf(file, modelName(name)), hint);
    for (const module of adaptedModules(file)) {
      const place = this.placeOf(file, `${modelName(module)}.weight`);
      if (place) this.changes.set(place.name, readLowRank(file, module, place.shape, settings));
    }
    if (!this.changes.size) throw new Error(`${file.path} holds no LoRA matrices for the language model`);
  }
}
