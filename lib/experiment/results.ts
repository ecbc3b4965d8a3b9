/** What an analysis gives and a run folder stores. All of it is plain JSON. */
import type { Spread } from "../stats/sample-size";
import type { Expectation, Verdict as Decision } from "../stats/verdict";

/** A factor's level, or the content of a table's cell. */
export type Value = string | number | boolean | null;

/**
 * Selects the trials that meet every entry; a list means "any of these". A key is `item`, `repeat`, `status`,
 * the name of a factor or of an item's tag, or a path such as `grade.correct` or `result.finish`.
 * What a trial lacks counts as null.
 */
export type Where = Readonly<Record<string, Value | readonly Value[] | undefined>>;

/** One selection, or the union of several. `{}` selects every trial. */
export type Filter = Where | readonly Where[];

export interface Column {
  /** The key in each row's `values`, and the header in the CSV file. */
  key: string;
  /** The heading that people see; `key` by default. */
  label?: string;
  /** Decimal places to show. A CSV file keeps more. */
  digits?: number;
  /** The keys of the columns with this one's interval. They are shown within it, as "0.9 [0.8, 1.0]". */
  interval?: readonly [low: string, high: string];
  /** Its cells quote a paper. They are set apart from measured ones, and link to no trials. */
  reported?: boolean;
}

export interface Row {
  /** By column key. A missing value is null. */
  values: Record<string, Value>;
  /** The trials behind this row. Rows that only quote a paper have none. */
  filter?: Filter;
  /** By column key: the trials behind a cell, where they are not those of its row. */
  filters?: Record<string, Filter>;
  /** In a comparison of runs: the index of the run whose trials the filters select. */
  run?: number;
}

/** What tables and figures have in common. */
export interface Exhibit {
  /** Letters, digits, `-` and `_`, such as `table-1`. It names the file. */
  id: string;
  title: string;
  /** What is shown, and on which model and how many items it was measured. */
  caption: string;
  /** What it answers in the study's paper, such as "Table 1" or "Figure 5". */
  paper?: string;
}

/** A study's table as plain data. `toFrame` makes a data frame of it. */
export interface Table extends Exhibit {
  columns: Column[];
  rows: Row[];
}

/** A figure as plain data, which `show` draws and `toSvg` and `toPng` turn into pictures. */
export interface Figure extends Exhibit {
  /** Plotly traces. Give labels as plain text and leave the theme to the report. */
  data: Record<string, unknown>[];
  layout: Record<string, unknown>;
}

/** What a run says of a claim. */
export type Verdict = Decision | "not testable";

/** The part of a claim that is fixed before the run. */
export interface Hypothesis extends Expectation {
  id: string;
  /** One sentence that could be false. */
  statement: string;
  /** Primary claims have their intervals corrected for one another. The others are exploratory. */
  primary: boolean;
  /** What a paper reported, in words and, where it is on our scale, as a number. */
  reported?: { text: string; value?: number; source?: string };
  /** How our model, data, stimuli or protocol differ from the paper's. */
  departures?: string[];
}

export interface Estimate {
  value: number;
  low: number;
  high: number;
  /** The interval's coverage after any correction, such as 0.95. */
  level: number;
  /** The number of independent items. */
  n: number;
  /** What `value` measures, such as "SD of valence". */
  unit?: string;
  /** The smallest true effect that this design finds 80% of the time. */
  detectable?: number;
  /** The value before the control arm was taken off. */
  raw?: number;
  /** What the items needed for a decision are worked out from. */
  spread?: Spread;
}

/** The trials that one term of a contrast selects. */
export interface Arm {
  where: Where;
  weight: number;
  /** Set if only the control arm, `net`, has it. */
  control?: true;
  /** Over the paired items. */
  mean: number | null;
  trials: number;
  unreadable: number;
  failed: number;
}

/** What keeps a claim undecided, and how many more items would decide it if the effect is as estimated. */
export interface Lack {
  kind: "trials" | "model" | "design";
  items?: number;
}

/** A statement that a run has tested, with the estimate of its effect and the verdict. */
export interface Claim extends Hypothesis {
  /** Null if nothing could be measured. */
  estimate: Estimate | null;
  verdict: Verdict;
  /** Why it is not testable, or what else a reader must know about the verdict. */
  reason?: string;
  /** Set while it is undecided. */
  lacks?: Lack;
  arms?: Arm[];
  /** How its plan changed after its first trial. */
  changes?: string[];
  /** The ids of the tables and figures that bear on it. */
  evidence?: string[];
  /** The trials behind the estimate. */
  filter?: Filter;
}

export interface Analysis {
  tables: Table[];
  figures: Figure[];
  claims: Claim[];
  /** The study's answer to its question, in one sentence. It opens the study's part of the report. */
  answer?: string;
  /** What else a reader must know before the claims, such as a warning. */
  notes: string[];
}

/** What a study makes of several runs together. */
export type AcrossRuns = Pick<Analysis, "tables" | "figures">;
