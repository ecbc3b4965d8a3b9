/** A part sees its own settings, cells, items and trials, as if it were the whole study. */
import type {
  AnalyseContext,
  Cell,
  ClaimContext,
  Comparison,
  Contrast,
  Filter,
  GradedTrial,
  Item,
  Only,
  Term,
  Where,
} from "../experiment";
import { selections } from "../experiment/filter";
import { isRecord } from "../formats/values";

type Context = AnalyseContext<unknown, Cell, unknown, Record<string, unknown>>;

/** Parts name their items freely, so the stored id begins with the part's name. */
export const storedId = (part: string, id: string): string => `${part}/${id}`;

const ownId = (stored: string): string => stored.slice(stored.indexOf("/") + 1);

export function ownCell(cell: Cell): Cell {
  return Object.fromEntries(Object.entries(cell).filter(([factor]) => factor !== "part"));
}

/** The item and the cell of a trial or an answer, as the part's design listed them. */
export function asDesigned({ item, cell }: { item: Item; cell: Cell }): { item: Item; cell: Cell } {
  return { item: { ...item, id: ownId(item.id) }, cell: ownCell(cell) };
}

/** A part's selection in the terms of the whole study. One that already names a part is left as it is. */
function whereIn(part: string, where: Where): Where {
  if (where.part !== undefined) return where;
  if (where.item === undefined) return { part, ...where };
  return { part, ...where, item: [where.item].flat().map((id) => storedId(part, String(id))) };
}

export function filterIn(part: string, filter: Filter = {}): Filter {
  return Array.isArray(filter)
    ? selections(filter).map((where) => whereIn(part, where))
    : whereIn(part, filter as Where);
}

/** Makes each link to trials, in tables, figures and claims, select within the part. */
export function linkedTo<T>(part: string, output: T): T {
  if (Array.isArray(output)) return output.map((entry: unknown) => linkedTo(part, entry)) as T;
  if (!isRecord(output)) return output;
  const link = (key: string, value: unknown): unknown => {
    if (key === "values" || !value) return value;
    if (key === "filter") return filterIn(part, value as Filter);
    if (key !== "filters") return linkedTo(part, value);
    const byColumn = Object.entries(value as Record<string, Filter | undefined>);
    return Object.fromEntries(byColumn.map(([column, filter]) => [column, filter && filterIn(part, filter)]));
  };
  return Object.fromEntries(Object.entries(output).map(([key, value]) => [key, link(key, value)])) as T;
}

/** The runner tells changed code by its text, which for a wrapper is the text of what it wraps. */
export function standingFor<F extends object>(wrapper: F, code: unknown[]): F {
  return Object.assign(wrapper, { toString: () => code.map(String).join("\n") });
}

const ownTrial = (trial: GradedTrial): GradedTrial => ({
  ...trial,
  item: ownId(trial.item),
  cell: ownCell(trial.cell),
});

function mapValues<A, B>(record: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

/** A comparison, or a variant of one, whose selections and functions stay within the part. */
function comparisonIn<C extends Comparison>(part: string, comparison: C): C {
  const {
    measure,
    statistic,
    treatment,
    control,
    terms,
    where,
    net,
    least,
    greatest,
    unreadable,
    only,
    cluster,
  } = comparison;
  const select = (given: Where): Where => (given.item === undefined ? given : whereIn(part, given));
  const list = (given: readonly Term[]) => given.map(([weight, own]): Term => [weight, select(own)]);
  const reading = <V>(read: (trial: GradedTrial) => V) =>
    standingFor((trial: GradedTrial) => read(ownTrial(trial)), [read]);
  const test = (given: Only) => (typeof given === "function" ? reading(given) : whereIn(part, given));
  const scoped: Comparison = {
    measure: typeof measure === "function" ? reading(measure) : measure,
    statistic:
      statistic && standingFor((trials: GradedTrial[]) => statistic(trials.map(ownTrial)), [statistic]),
    treatment: treatment && select(treatment),
    control: control && select(control),
    terms: terms && list(terms),
    where: where && select(where),
    net: net && (Array.isArray(net) ? list(net) : select(net as Where)),
    least: least?.map((branch) => comparisonIn(part, branch)),
    greatest: greatest?.map((branch) => comparisonIn(part, branch)),
    unreadable: unreadable && test(unreadable),
    only: only && test(only),
    cluster: typeof cluster === "function" ? reading(cluster) : cluster,
  };
  return { ...comparison, ...Object.fromEntries(Object.entries(scoped).filter(([, value]) => value)) };
}

/** A part's contrast in the terms of the whole study. */
export function contrastIn(part: string, settings: unknown, contrast: Contrast): Contrast {
  const { by, columns, trials, needs, remark, compute } = contrast;
  const asking = <V>(ask?: (context: ClaimContext) => V) =>
    ask &&
    standingFor(
      (whole: ClaimContext) =>
        ask({ ...analysisView(part, settings, whole), level: whole.level, net: whole.net }),
      [ask],
    );
  const variant = (level: string | Comparison) =>
    typeof level === "string" ? level : comparisonIn(part, level);
  return {
    ...comparisonIn(part, contrast),
    where: whereIn(part, contrast.where ?? {}),
    by:
      by &&
      mapValues(by, (levels) =>
        Array.isArray(levels) ? levels : mapValues(levels as Record<string, string | Comparison>, variant),
      ),
    columns: columns && mapValues(columns, (column) => comparisonIn(part, column)),
    trials: trials && filterIn(part, trials),
    needs: asking(needs),
    remark: asking(remark),
    compute: asking(compute),
  };
}

/** What the part's `analyse` is given. */
export function analysisView(part: string, settings: unknown, whole: Context): Context {
  return {
    ...whole,
    settings,
    async *trials(filter) {
      for await (const trial of whole.trials(filterIn(part, filter))) yield ownTrial(trial);
    },
    collect: (filter, pick) => whole.collect(filterIn(part, filter), (trial) => pick(ownTrial(trial))),
    estimate(comparison) {
      const found = whole.estimate({
        ...comparisonIn(part, comparison),
        where: whereIn(part, comparison.where ?? {}),
      });
      return (
        found && { ...found, byItem: new Map([...found.byItem].map(([item, value]) => [ownId(item), value])) }
      );
    },
    tabulate: (contrast) => whole.tabulate(contrastIn(part, settings, contrast)),
    judge: (contrast) => whole.judge(contrastIn(part, settings, contrast)),
    claims: whole.claims.filter(({ filter = [] }) => selections(filter).some((where) => where.part === part)),
  };
}
