import { UsageError } from "../formats/errors";
import { valueAt } from "./filter";
import type { Contrast, GradedTrial } from "./types";

/** The running total of one measure over some trials. */
export interface Tally {
  /** Failed and unreadable trials count; those that are not testable do not. */
  trials: number;
  /** Those that gave a value. */
  valid: number;
  sum: number;
}

export function newTally(): Tally {
  return { trials: 0, valid: 0, sum: 0 };
}

/** Drops the last digits, which depend on the order in which trials happened to end. */
export function steady(value: number): number {
  return Number(value.toPrecision(11));
}

/** Reads one measure from trials, and learns from them what kind it is. */
export class Measure {
  readonly name: string;
  private kind?: "number" | "boolean";
  /** Whether every value so far was 0 or 1, as a boolean or as a number. */
  isBinary: boolean;
  private found = false;
  private fields?: string[];

  constructor(private readonly contrast: Pick<Contrast, "measure" | "missing" | "bounds">) {
    this.name = contrast.measure;
    this.isBinary = [undefined, 0, 1].includes(contrast.missing);
  }

  get isRate(): boolean {
    return this.kind === "boolean";
  }

  /** What a trial without a value counts as; undefined if it must be left out of the mean. */
  get missing(): number | undefined {
    return this.contrast.missing ?? (this.isRate ? 0 : undefined);
  }

  get bounds(): readonly [number, number] | undefined {
    return this.isRate ? [0, 1] : this.contrast.bounds;
  }

  add(trial: GradedTrial, ...tallies: Tally[]): void {
    if (trial.status === "not-testable") return;
    const value = this.read(trial);
    for (const tally of tallies) {
      tally.trials++;
      if (value === undefined) continue;
      tally.valid++;
      tally.sum += value;
    }
  }

  /** The number of trials behind the mean. */
  counted({ trials, valid }: Tally): number {
    return this.missing === undefined ? valid : trials;
  }

  mean({ trials, valid, sum }: Tally): number | undefined {
    const { missing } = this;
    if (missing !== undefined && trials) return steady((sum + missing * (trials - valid)) / trials);
    return valid ? steady(sum / valid) : undefined;
  }

  /** Refuses a measure that no finished trial has even as null, which is most likely a slip of the pen. */
  checkFound(): void {
    if (this.found || !this.fields) return;
    const fields = this.fields.join(", ") || "none";
    throw new UsageError(`No grade or result has the measure ${this.name}. Their fields are: ${fields}.`);
  }

  private read({ status, grade, gradeError, result }: GradedTrial): number | undefined {
    if (status !== "ok") return undefined;
    if (gradeError === undefined) this.fields ??= [grade, result].flatMap(fieldsOf);
    const places = [grade, result, { grade, result }];
    const value = places.map((place) => valueAt(place, this.name)).find((found) => found !== undefined);
    this.found ||= value !== undefined;
    if (value === undefined || value === null) return undefined;
    if (typeof value !== "number" && typeof value !== "boolean") {
      const shown = JSON.stringify(value).slice(0, 40);
      throw new UsageError(`The measure ${this.name} must be a number, a boolean or null, not ${shown}.`);
    }
    if (this.kind !== "number") this.kind = typeof value === "number" ? "number" : "boolean";
    this.isBinary &&= Number(value) === 0 || Number(value) === 1;
    return Number(value);
  }
}

function fieldsOf(value: unknown): string[] {
  return value && typeof value === "object" ? Object.keys(value) : [];
}
