import { LineFile } from "./line-file";
import { type Place, readPlacedLines } from "./lines";
import type { Usage } from "./types";

/** A line of `shared.jsonl`. */
export interface SharedPrefix {
  id: string;
  name: string;
  item: string;
  repeat: number;
  value: unknown;
  usage: Usage;
}

/** The prefixes that conditions share. Only their places in the file are held in memory. */
export class SharedPrefixes {
  private readonly places = new Map<string, Place>();
  private readonly idsByPair = new Map<string, string[]>();
  private readonly underWay = new Map<string, Promise<void>>();
  private file?: LineFile;

  private constructor(
    private readonly path: string,
    private readonly beforeWrite: () => void,
  ) {}

  static async open(path: string, beforeWrite: () => void): Promise<SharedPrefixes> {
    const prefixes = new SharedPrefixes(path, beforeWrite);
    for await (const [line, place] of readPlacedLines<SharedPrefix>(path)) prefixes.enter(line, place);
    return prefixes;
  }

  /** The stored value, computed first if need be. Each caller gets a copy of its own. */
  async get(id: string, compute: () => Promise<SharedPrefix>): Promise<unknown> {
    if (!this.places.has(id) && !this.underWay.has(id)) {
      const stored = compute().then((prefix) => this.add(prefix));
      this.underWay.set(
        id,
        stored.finally(() => this.underWay.delete(id)),
      );
    }
    if (!this.places.has(id)) await this.underWay.get(id);
    return this.read(id).value;
  }

  has(id: string): boolean {
    return this.places.has(id);
  }

  read(id: string): SharedPrefix {
    return this.opened().read<SharedPrefix>(this.places.get(id) as Place);
  }

  /** Those that are stored for an item and repeat. */
  of({ item, repeat }: Pick<SharedPrefix, "item" | "repeat">): SharedPrefix[] {
    return (this.idsByPair.get(`${repeat} ${item}`) ?? []).map((id) => this.read(id));
  }

  add(prefix: SharedPrefix): void {
    this.enter(prefix, this.opened().append(prefix));
  }

  close(): void {
    this.file?.close();
  }

  private enter({ id, item, repeat }: SharedPrefix, place: Place): void {
    const pair = `${repeat} ${item}`;
    this.places.set(id, place);
    this.idsByPair.set(pair, [...(this.idsByPair.get(pair) ?? []), id]);
  }

  private opened(): LineFile {
    this.beforeWrite();
    return (this.file ??= new LineFile(this.path));
  }
}
