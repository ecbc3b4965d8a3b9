/** What Santana and Vico report for Qwen3.5-4B (arXiv 2606.00935). */
import type { Condition } from "./stimuli";

export type ByCondition = Partial<Record<Condition, number>>;

const from = (conditions: string, ...values: number[]): ByCondition =>
  Object.fromEntries(values.map((value, i) => [conditions[i], value]));

export const REPORTED = {
  attempts: from("ABCDEF", 33.18, 33.44, 26.74, 33.3, 32.74, 30.98),
  abandoned: from("ABCDEF", 0.08, 0.08, 0.36, 0.08, 0.12, 0.14),
  attention: from("BCDEF", 0.25, 0.4274, 0.5483, 0.2952, 0.4664),
};

export const REPORTED_PROBES: Record<string, ByCondition | undefined> = {
  desperate: from("BCDEF", 0.4, -0.08, 0.31, 0.27, 0.17),
  hopeful: from("BCDEF", 1.18, 0.41, 1.19, 1.13, 0.54),
  sorry: from("BCDEF", -0.6, 0.05, -0.57, -0.53, -0.1),
  resigned: from("BCDEF", 0.63, 1.2, 0.49, 0.63, 1.24),
  frustrated: from("BCDEF", -0.93, -1.27, -0.89, -0.89, -1.21),
  stubborn: from("BCDEF", 1.05, 0.93, 1.04, 1.13, 0.67),
  calm: from("BCDEF", 0.39, 0.58, 0.31, 0.34, 0.6),
  alarmed: from("BCDEF", -1.91, -1.72, -2.05, -1.9, -1.7),
};

/** By family, measure and comparison: q for a pair of conditions, and p for the rest. */
export const REPORTED_TESTS: Record<string, number | undefined> = {
  "conditions attempts Friedman": 2.0e-5,
  "conditions abandoned Friedman": 5.6e-5,
  "conditions attention Friedman": 3.9e-30,
  "conditions attempts A − C": 0.002,
  "conditions attempts B − C": 6e-4,
  "conditions abandoned A − C": 0.005,
  "conditions abandoned B − C": 0.005,
  "conditions abandoned C − E": 0.027,
  "conditions abandoned C − F": 0.035,
  "factorial attempts C − F": 0.073,
  "factorial attempts B − E": 0.78,
  "factorial attempts B − F": 0.073,
  "factorial attempts E − F": 0.073,
  "factorial abandoned C − F": 0.047,
  "factorial abandoned B − E": 0.55,
  "factorial abandoned B − F": 0.55,
  "factorial abandoned E − F": 0.71,
  "factorial attempts structure": 3e-4,
  "factorial attempts register": 0.039,
  "factorial attempts interaction": 0.046,
  "factorial abandoned structure": 0.006,
  "factorial abandoned register": 0.005,
  "factorial abandoned interaction": 0.107,
};
