/** How a comparison and a claim are declared. docs/claims.md explains them. */
import type { Bounds, Interval } from "../stats/interval";
import type { Spread } from "../stats/sample-size";
import type { Arm, Exhibit, Figure, Filter, Hypothesis, Lack, Table, Value, Where } from "./results";
import type { AnalyseContext, GradedTrial } from "./types";

/* eslint-disable @typescript-eslint/no-explicit-any -- a contrast that is written apart from its study cannot know these */
type AnyTrial = GradedTrial<any, any, any>;
type AnyContext = AnalyseContext<any, any, any, any>;
/* eslint-enable @typescript-eslint/no-explicit-any */

/** One part of a comparison: a weight, and the trials whose mean it multiplies for each item. */
export type Term = readonly [weight: number, where: Where];

export type Only<T = AnyTrial> = Where | ((trial: T) => boolean);

/** A weighted sum of conditions, taken for each item and then averaged. Without terms, the plain mean of `where`. */
export interface Comparison<T = AnyTrial> {
  /**
   * A field of the grade, or else of the result, that holds a number or a boolean; dots reach inside. Or a function
   * of a finished trial, which gives null for an unreadable reply and undefined where the measure does not apply.
   */
  measure?: string | ((trial: T) => number | boolean | null | undefined);
  /** In place of `measure`: one value from all of an item's finished trials in a term, such as a correlation. */
  statistic?: (trials: T[]) => number | undefined;
  treatment?: Where;
  control?: Where;
  /** In place of `treatment` and `control`. */
  terms?: readonly Term[];
  /** Lies under every term, whose own keys win. */
  where?: Where;
  /**
   * The control arm, which is subtracted: a list of terms, or the same terms with these keys replaced. A term that
   * differs from the first on these keys is a baseline that both arms share, and cancels.
   */
  net?: Where | readonly Term[];
  /** The least of several comparisons, each laid over this one. It is above zero only if all are. */
  least?: readonly Comparison<T>[];
  /** The greatest of several. It is above zero if any is. */
  greatest?: readonly Comparison<T>[];
  /** What an unreadable reply counts as. By default false, or for a number the same as a failed trial. */
  missing?: number | "omit";
  /** Replies to count as unreadable although the measure has a value for them. */
  unreadable?: Only<T>;
  /** The least and the greatest value that the measure can take in one trial. */
  bounds?: Bounds;
  /**
   * Cuts each item's weighted sum to within ± this, which then bounds it. The claim is then about the cut
   * sums, and needs fewer items.
   */
  clip?: number;
  /** Keeps the items with any trial that a selection matches, or with one in a positive term that a function accepts. */
  only?: Only<T>;
  /** Items that are not independent: the tag, or a function, that names their cluster. Each cluster counts once. */
  cluster?: string | ((trial: T) => string);
  /** The interval's coverage; 0.95 by default. That of a claim is set for it. */
  level?: number;
}

/** What a comparison came to. `n` counts items, or clusters. */
export interface Measured extends Interval {
  n: number;
  arms: Arm[];
  /** Each paired item's weighted sum. */
  byItem: Map<string, number>;
  /** For those items in order, the mean in each arm. An arm of weight 0 may have NaN. */
  values: number[][];
  filter: Filter;
  spread: Spread;
  /** The range of the measure, declared or plain from its values. */
  bounds?: Bounds;
  /** What an unreadable reply counted as. */
  missing?: number | "omit";
  /** Whether the interval holds for arms of any shape, which takes bounds or many items. */
  isSound: boolean;
  /** The trials for whose best and worst values the interval was widened. */
  unknown: number;
}

export type Estimator<T = AnyTrial> = (comparison: Comparison<T>) => Measured | undefined;

/** Why a claim is not testable. A string lacks an able model. */
export type Obstacle = string | { lacks: Lack["kind"]; reason: string };

/** An interval that a claim works out for itself. Set `failuresCounted` if it allows for failed trials. */
export type Computed = Interval & { n: number; failuresCounted?: boolean };

export type ClaimContext<X = AnyContext> = X & {
  /** The coverage that the claim's interval must have. */
  level: number;
  /** Whether `compute` is to take off the arm in `net`. It is asked both ways, unless that arm has no trials. */
  net: boolean;
};

export interface TableSpec extends Omit<Exhibit, "id"> {
  /** The contrast's by default. */
  id?: string;
  /** The heading of the estimate's column. */
  label?: string;
  digits?: number;
  /** Multiplies what is shown: 100 for percentages. */
  scale?: number;
}

/** `x`, `series` and `panel` are keys of `by` or, without it, factors of the arms. */
export interface FigureSpec extends Partial<Exhibit> {
  kind: "forest" | "curve";
  x?: string;
  series?: string;
  panel?: string;
  xTitle?: string;
  yTitle?: string;
  sharedY?: boolean;
}

type Eventually<V> = V | Promise<V>;

/** A comparison with a name. It gives a claim, and if asked a table and a figure. */
export interface Contrast<T = AnyTrial, X = AnyContext> extends Comparison<T>, Partial<Hypothesis> {
  id: string;
  /** What the estimate measures. */
  unit?: string;
  /** The ids of further tables and figures that bear on it. */
  evidence?: string[];
  /**
   * A row for each combination: of a factor's levels, of levels with their labels, or of labelled variants of the
   * comparison. Each row is a claim only if there is a `statement`, in which `{factor}` stands for its level.
   */
  by?: Record<string, readonly Value[] | Record<string, string | Comparison<T>>>;
  /** Further estimates for each row of the table. */
  columns?: Record<string, Comparison<T> & { label: string; digits?: number }>;
  /** Has a row for each of `by`, or else for each arm. */
  table?: TableSpec;
  figure?: FigureSpec;
  /** Why the claim is not testable on this run, if it is not. */
  needs?(context: ClaimContext<X>): Eventually<Obstacle | undefined>;
  /** A sentence to stand beside the verdict. */
  remark?(context: ClaimContext<X>): Eventually<string | undefined>;
  /** For a claim that is no weighted sum: its interval at `context.level`. */
  compute?(context: ClaimContext<X>): Eventually<Computed | Obstacle | undefined>;
  /** The trials that `compute` or `needs` reads, beyond those of the terms. */
  trials?: Filter;
  /** The id of an earlier claim that must hold too, such as the comparison with a neutral message. */
  provided?: string;
  /** For a steered claim without random directions: why its comparison is its own control. */
  ownControl?: string;
}

export interface Tabulated {
  table: Table;
  figure?: Figure;
}
