import { LineFile } from "./line-file";
import { type Place, readPlacedLines } from "./lines";
import type { Usage } from "./types";

/** A line of `shared.jsonl`. */
export interface Beginning {
  id: string;
  name: string;
  item: string;
  repeat: number;
  value: unknown;
  usage: Usage;
}

/** The beginnings that conditions share. Only their places in the file are held in memory. */
export class Beginnings {
  private readonly places = new Map<string, Place>();
  private readonly underWay = new Map<string, Promise<Place>>();
  private file?: LineFile;

  private constructor(
    private readonly path: string,
    private readonly beforeWrite: () => void,
  ) {}

  static async open(path: string, beforeWrite: () => void): Promise<Beginnings> {
    const beginnings = new Beginnings(path, beforeWrite);
    for await (const [{ id }, place] of readPlacedLines(path)) beginnings.places.set(id, place);
    return beginnings;
  }

  /** The stored value, computed first if need be. Each caller gets a copy of its own. */
  async get(id: string, compute: () => Promise<Beginning>): Promise<unknown> {
    if (!this.places.has(id) && !this.underWay.has(id)) {
      this.underWay.set(
        id,
        this.store(compute).finally(() => this.underWay.delete(id)),
      );
    }
    const place = this.places.get(id) ?? ((await this.underWay.get(id)) as Place);
    return this.opened().read<Beginning>(place).value;
  }

  close(): void {
    this.file?.close();
  }

  private async store(compute: () => Promise<Beginning>): Promise<Place> {
    const beginning = await compute();
    const place = this.opened().append(beginning);
    this.places.set(beginning.id, place);
    return place;
  }

  private opened(): LineFile {
    this.beforeWrite();
    return (this.file ??= new LineFile(this.path));
  }
}
