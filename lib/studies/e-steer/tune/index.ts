/** Finds the dial setting under which a model does best on a task, and tests it on items that the search never saw. */
import { UsageError } from "../../../formats/errors";
import { hashValue } from "../../../formats/hash";
import { parseOptions } from "../../../formats/options";
import { type Dials, DIMENSIONS, emotionDials, failures } from "../../../interpret/dials";
import { CapabilityError, type Model } from "../../../model/types";
import { meanInterval, sum } from "../../../stats";
import { type Item, loadTask, tally } from "../../../tasks";
import { cellJob } from "../../../view";
import { LEVELS } from "../conditions";
import { type Asker, askerOf, type Marked } from "./asking";
import { openJournal } from "./journal";
import { type Schedule, schedule } from "./schedule";
import { type Setting, type Standing, type TuneOptions, tuneOptions, type Tuning } from "./types";
import { answerOf, cautionsFor } from "./wording";

export type { TuneOptions, Tuning } from "./types";

interface Entrant {
  setting: Setting;
  marks: Marked[];
}

function standingOf({ setting, marks }: Entrant): Standing {
  const { total, accuracy, validity } = tally(marks);
  return { setting, items: total, accuracy, validity };
}

/** The settings to try and the division of the work. It needs no model, and refuses what cannot be done. */
export function planTuning(items: readonly Item[], request: TuneOptions): Schedule & { settings: Setting[] } {
  const options = parseOptions("tune", tuneOptions, request);
  const { dials } = options;
  const names: readonly string[] = dials ? Object.keys(dials.directions) : DIMENSIONS;
  const working = names.filter((name) => !dials || !failures(dials, [name]).length);
  const given = options.settings ?? working.flatMap((name) => LEVELS.map((level) => ({ [name]: level })));
  const unknown = given.flatMap(Object.keys).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new UsageError(`There is no dial "${unknown}"; the dials are ${names.join(", ")}`);
  const turned = given
    .map((setting) => Object.fromEntries(Object.entries(setting).filter(([, level]) => level !== 0)))
    .filter((setting) => Object.keys(setting).length);
  const settings = [...new Map(turned.map((setting) => [hashValue(setting), setting])).values()];
  if (!settings.length)
    throw new UsageError("Give at least one setting besides neutral, which is always tried.");
  return { settings, ...schedule(items, settings.length, options.budget, options.seed) };
}

/** Every setting, the winner first. Ties go to more readable answers, and then to the gentler setting. */
async function race(
  entrants: Entrant[],
  neutral: Entrant,
  plan: Schedule,
  { ask }: Asker,
): Promise<Entrant[]> {
  const size = ({ setting }: Entrant) => sum(Object.values(setting).map(Math.abs));
  const better = (a: Entrant, b: Entrant) => {
    const [first, second] = [standingOf(a), standingOf(b)];
    return second.accuracy - first.accuracy || second.validity - first.validity || size(a) - size(b);
  };
  let ranked = entrants;
  for (const round of plan.rounds) {
    const field = ranked.slice(0, round.settings);
    const asked = [neutral, ...field];
    const items = plan.search.slice(neutral.marks.length, round.items);
    const marks = await ask(
      asked.map(({ setting }) => setting),
      items,
    );
    asked.forEach((entrant, index) => (entrant.marks = entrant.marks.concat(marks[index])));
    ranked = [...field.sort(better), ...ranked.slice(round.settings)];
  }
  return ranked;
}

/**
 * The best setting for a task: a file's path, another name that `loadTask` knows, or items. After a stop of
 * any kind, the same call carries on.
 *
 * Repeated questions are dropped, and the rest (20 at least) are halved by a hash. The search spends 60% of
 * the budget on successive halving: 18, 9, 5, 3 and 2 settings, beside neutral. The rest tests the winner
 * against neutral on the other half. 18 settings need a budget of 317 or more. Replies are kept in
 * `replies.jsonl` and graded afresh on each start, so a larger budget or a mended key reuses them.
 */
export async function tune(
  model: Model,
  task: string | readonly Item[],
  request?: TuneOptions,
): Promise<Tuning> {
  const options = parseOptions("tune", tuneOptions, request);
  if (!model?.info || !(typeof task === "string" || Array.isArray(task)))
    throw new UsageError("tune takes a model, then a task's name, file or items, and then options.");
  if (!model.info.capabilities.includes("internals")) {
    throw new CapabilityError(
      "internals",
      `Tuning steers the model, and ${model.info.id} cannot be steered.`,
    );
  }
  const cell = cellJob();
  const { onProgress = cell.onProgress, signal = cell.signal, budget } = options;
  const job = { onProgress, signal };
  const notes: string[] = [];
  const items =
    typeof task === "string" ? await loadTask(task, { ...job, onWarning: (note) => notes.push(note) }) : task;
  const { repeated } = planTuning(items, options);
  if (repeated) notes.push(`${repeated} of the questions repeat another, and were left out.`);

  const journal = await openJournal(options.out);
  try {
    const dials: Dials = options.dials ?? (await emotionDials(model, job));
    // By default, only the dials that passed their check are searched.
    const plan = planTuning(items, { ...options, dials });
    notes.push(...failures(dials));
    // A level out of range is refused before the first reply.
    for (const setting of plan.settings) dials.at(setting);
    const asker = askerOf(model, dials, journal, plan.replies, { ...options, ...job });
    const [neutral, ...entrants] = [{}, ...plan.settings].map((setting): Entrant => ({ setting, marks: [] }));
    const ranked = await race(entrants, neutral, plan, asker);

    const { setting } = ranked[0];
    const [steered, plain] = await asker.ask([setting, {}], plan.heldOut);
    const right = ({ verdict }: Marked) => Number(verdict === "correct");
    const heldOut = {
      best: standingOf({ setting, marks: steered }),
      neutral: standingOf({ setting: {}, marks: plain }),
      gain: meanInterval(
        steered.map((marked, index) => right(marked) - right(plain[index])),
        { bounds: [-1, 1] },
      ),
    };
    const beatsNeutral = heldOut.gain.low > 0;
    return {
      format: 1,
      beatsNeutral,
      setting: beatsNeutral ? setting : {},
      answer: answerOf(heldOut),
      heldOut,
      search: { settings: ranked.map(standingOf), neutral: standingOf(neutral) },
      usage: { budget, ...asker.usage },
      notes: [...notes, ...cautionsFor([...neutral.marks, ...plain])],
      model: model.info,
    };
  } finally {
    journal.close();
  }
}
