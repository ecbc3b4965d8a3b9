/** A table of settings from `config.json`, read with checks that name the setting. */
export class Settings {
  constructor(
    private readonly values: Record<string, unknown>,
    private readonly file: string,
    private readonly prefix = "",
  ) {}

  /** The raw value; a `null` counts as absent. */
  get(key: string): unknown {
    return this.values[key] ?? undefined;
  }

  /** Whether the key is written at all, if only as `null`. */
  mentions(key: string): boolean {
    return key in this.values;
  }

  number(key: string, fallback?: number): number {
    const value = this.get(key) ?? fallback;
    if (typeof value !== "number" || !Number.isFinite(value)) throw this.invalid(key, "a number");
    return value;
  }

  count(key: string, fallback?: number): number {
    const value = this.number(key, fallback);
    if (!Number.isInteger(value) || value < 1) throw this.invalid(key, "a whole number above 0");
    return value;
  }

  /** A list of numbers, which must have `length` of them if that is given. */
  numbers(key: string, length?: number): number[] {
    const value = this.get(key);
    if (!Array.isArray(value) || !value.every(Number.isFinite) || value.length !== (length ?? value.length))
      throw this.invalid(key, `a list of ${length === undefined ? "" : `${length} `}numbers`);
    return value;
  }

  flag(key: string, fallback = false): boolean {
    const value = this.get(key) ?? fallback;
    if (typeof value !== "boolean") throw this.invalid(key, "true or false");
    return value;
  }

  /** The same table, with these values for keys that it does not mention. */
  withDefaults(defaults: Record<string, unknown>): Settings {
    return new Settings({ ...defaults, ...this.values }, this.file, this.prefix);
  }

  without(...keys: string[]): Settings {
    const kept = Object.entries(this.values).filter(([key]) => !keys.includes(key));
    return new Settings(Object.fromEntries(kept), this.file, this.prefix);
  }

  /** A nested table; empty if absent. */
  section(key: string): Settings {
    const value = this.get(key) ?? {};
    if (typeof value !== "object" || Array.isArray(value)) throw this.invalid(key, "a table");
    return new Settings(value as Record<string, unknown>, this.file, `${this.prefix}${key}.`);
  }

  /** Refuses the setting unless it is absent or one of `implemented`. A list is checked item by item. */
  allowOnly(key: string, ...implemented: unknown[]): void {
    const value = this.get(key);
    const other = [value].flat().find((item) => item !== undefined && !implemented.includes(item));
    if (other === undefined) return;
    const known = implemented.length ? ` (implemented: ${implemented.join(", ")})` : "";
    const shown = typeof other === "object" ? "" : ` = ${JSON.stringify(other)}`;
    throw new Error(`${this.file}: ${this.prefix}${key}${shown} is not supported${known}`);
  }

  invalid(key: string, expected: string): Error {
    const found = this.get(key) === undefined ? "missing" : JSON.stringify(this.get(key));
    return new Error(`${this.file}: ${this.prefix}${key} should be ${expected}, but is ${found}`);
  }
}
