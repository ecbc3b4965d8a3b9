import type { Snapshots } from "./snapshots";

/** A page that is kept empty, for tiles to point their padding at. */
export const BLANK_PAGE = 0;

/** A full page that other sequences may share. Its `name` is never given again, so that keys can cite it. */
export interface SharedPage {
  page: number;
  name: number;
}

/** Who uses which page of the cache, and which full pages can be found again by their key. */
export class PageTable {
  private readonly users: Int32Array;
  private readonly shared = new Map<string, SharedPage>();
  private readonly keys = new Map<number, string>();
  /** Shared pages that nobody uses now, the longest unused first. */
  private readonly idle = new Set<number>();
  private readonly free: number[] = [];
  /** Pages from here on were never written, and so take no memory yet. */
  private untouched = BLANK_PAGE + 1;
  private mostInUse = 0;
  private nextName = 0;

  /** Idle pages are kept up to `idleFloor` or the busiest moment's use, so memory follows the load. */
  constructor(
    readonly capacity: number,
    private readonly idleFloor: number,
    /** For a model with recurrent blocks. */
    readonly snapshots?: Snapshots,
  ) {
    this.users = new Int32Array(capacity);
  }

  /** How many pages `take` could give. */
  get available(): number {
    return this.capacity - this.untouched + this.free.length + this.idle.size;
  }

  /** An empty page. There must be one available. */
  take(): number {
    const hoarding = this.idle.size > Math.max(this.idleFloor, this.mostInUse);
    if (!this.free.length && (hoarding || this.untouched === this.capacity)) {
      this.forget(this.idle.values().next().value!);
    }
    const page = this.free.pop() ?? this.untouched++;
    this.use(page);
    return page;
  }

  /** Starts using the page with this key, if there is one. */
  find(key: string): SharedPage | undefined {
    const found = this.shared.get(key);
    if (found) this.use(found.page);
    return found;
  }

  /** Offers a full page to others, unless an equal one is on offer. Returns the name of that content. */
  share(key: string, page: number): number {
    if (!this.shared.has(key)) {
      this.shared.set(key, { page, name: this.nextName++ });
      this.keys.set(page, key);
    }
    return this.shared.get(key)!.name;
  }

  /** Later pages are released first, because a page is no use without those before it. */
  release(pages: readonly number[]): void {
    for (const page of pages.toReversed()) {
      if (--this.users[page] > 0) continue;
      if (this.keys.has(page)) this.idle.add(page);
      else this.free.push(page);
    }
  }

  /** Forgets every prefix that no running sequence uses. */
  clear(): void {
    for (const page of this.idle) this.forget(page);
    this.snapshots?.clear();
  }

  private use(page: number): void {
    this.users[page]++;
    this.idle.delete(page);
    this.mostInUse = Math.max(this.mostInUse, this.capacity - this.available);
  }

  private forget(page: number): void {
    this.shared.delete(this.keys.get(page)!);
    this.keys.delete(page);
    this.idle.delete(page);
    this.free.push(page);
  }
}
