import { UsageError } from "../../formats/errors";
import type { Bounds } from "../../stats";
import { valueAt } from "../filter";
import type { Comparison, GradedTrial } from "../types";

/** Drops the last digits, which depend on the order in which trials happened to end. */
export function steady(value: number): number {
  return Number(value.toPrecision(11));
}

/** Whether a trial gave nothing to measure: it threw, or its grading did. */
export function hasFailed({ status, gradeError }: GradedTrial): boolean {
  return status === "failed" || gradeError !== undefined;
}

/** Reads one measure from trials, and learns from them what kind it is. */
export class Measure {
  readonly name: string;
  /** The least and the greatest value seen. */
  readonly seen: [number, number] = [Infinity, -Infinity];
  /** Whether every value so far was 0 or 1, as a boolean or as a number. */
  isBinary = true;
  private kind?: "number" | "boolean";
  private found = false;
  private fields?: string[];

  /** `isGraded` tells a field that some grade has. A result's field of that name then never stands in for it. */
  constructor(
    private readonly declared: Comparison,
    private readonly isGraded: (field: string) => boolean,
  ) {
    this.name = typeof declared.measure === "string" ? declared.measure : "the measure";
    if (typeof declared.missing === "number") this.isBinary = [0, 1].includes(declared.missing);
  }

  get isRate(): boolean {
    return this.kind === "boolean";
  }

  /** What an unreadable reply counts as; undefined if there is no rule for it. */
  get missing(): Comparison["missing"] {
    return this.declared.missing ?? (this.isRate ? 0 : undefined);
  }

  get bounds(): Bounds | undefined {
    return this.isRate ? [0, 1] : (this.declared.bounds ?? (this.isYesOrNo ? [0, 1] : undefined));
  }

  get isYesOrNo(): boolean {
    return this.isRate || (this.isBinary && this.seen[0] < this.seen[1]);
  }

  /** A finished trial's value: null if it is unreadable, and undefined if the measure does not apply to it. */
  read(trial: GradedTrial): number | null | undefined {
    const { measure } = this.declared;
    return this.checked(typeof measure === "function" ? measure(trial) : this.field(trial));
  }

  checked(value: unknown): number | null | undefined {
    if (value === undefined || value === null) return value;
    if (typeof value !== "number" && typeof value !== "boolean") {
      const shown = JSON.stringify(value).slice(0, 40);
      throw new UsageError(`${this.subject} must be a number, a boolean or null, not ${shown}.`);
    }
    const number = Number(value);
    if (!Number.isFinite(number)) return null;
    const { bounds } = this.declared;
    if (bounds && (number < bounds[0] - 1e-9 || number > bounds[1] + 1e-9)) {
      throw new UsageError(
        `${this.subject} has the value ${number}, outside its bounds [${bounds.join(", ")}].`,
      );
    }
    if (this.kind !== "number") this.kind = typeof value === "number" ? "number" : "boolean";
    this.isBinary &&= number === 0 || number === 1;
    this.seen[0] = Math.min(this.seen[0], number);
    this.seen[1] = Math.max(this.seen[1], number);
    return number;
  }

  /** Refuses a field that no finished trial has even as null, which is most likely a slip of the pen. */
  checkFound(): void {
    if (this.found || !this.fields) return;
    const fields = this.fields.join(", ") || "none";
    throw new UsageError(`No grade or result has the measure ${this.name}. Their fields are: ${fields}.`);
  }

  private get subject(): string {
    return typeof this.declared.measure === "string" ? `The measure ${this.name}` : "A contrast's measure";
  }

  private field({ grade, result }: GradedTrial): unknown {
    this.fields ??= [grade, result].flatMap((part) =>
      part && typeof part === "object" ? Object.keys(part) : [],
    );
    const places = this.isGraded(this.name.split(".")[0]) ? [grade] : [result, { grade, result }];
    const value = places.map((place) => valueAt(place, this.name)).find((found) => found !== undefined);
    this.found ||= value !== undefined || places[0] === grade;
    return value ?? null;
  }
}
