import { setMaxListeners } from "node:events";
import { messageOf, UsageError } from "../../../formats/errors";
import { hashValue } from "../../../formats/hash";
import type { Dials } from "../../../interpret/dials";
import type { Model } from "../../../model/types";
import { seedFrom } from "../../../stats";
import { type Grade, grade, type Item, promptFor } from "../../../tasks";
import type { Entry, Journal } from "./journal";
import type { CheckedOptions, Setting } from "./types";

export interface Marked extends Grade {
  cutShort: boolean;
}

export interface Asker {
  /** The grades of each setting's replies, as [settings][items]. */
  ask(settings: readonly Setting[], items: readonly Item[]): Promise<Marked[][]>;
  usage: { replies: number; reused: number; replyTokens: number };
}

/** Asks through the journal, which stores each reply as it ends. `total` is for the progress bar. */
export function askerOf(
  model: Model,
  dials: Dials,
  journal: Journal,
  total: number,
  options: CheckedOptions,
): Asker {
  const { maxTokens, temperature, thinking, thinkingTokens, reasoning, seed, onProgress } = options;
  // Version 0.1.0 left thinking to the template and stored no thought, which shows as tokens that the text lacks.
  const thought = ({ model: id, fingerprint, text, usage }: Entry) =>
    id === model.info.id && !fingerprint && usage.replyTokens > Buffer.byteLength(text) + 2;
  const canThink = model.info.capabilities.includes("thinking");
  const takesOld = !thinking && !(canThink && [...journal.entries.values()].some(thought));
  const fingerprint = hashValue(model.info.fingerprint).slice(0, 12);
  const usage = { replies: 0, reused: 0, replyTokens: 0 };
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  const report = () => onProgress?.({ task: "Tuning", done: usage.replies, total, unit: "replies" });

  async function mark(item: Item, setting: Setting): Promise<Marked> {
    const prompt = promptFor(item, { reasoning });
    // The seed leaves the setting out, so that pairs are tight.
    const sampling = { maxTokens, temperature, seed: temperature && seedFrom(seed, prompt) };
    const plain = { ...sampling, steer: dials.at(setting) };
    const request = { ...plain, thinking, ...(thinking && { thinkingTokens }) };
    const { revision, precision } = model.info;
    const [id, old] = [request, plain].map((one) =>
      hashValue([revision, precision, prompt, one]).slice(0, 20),
    );
    let entry = journal.entries.get(id) ?? (takesOld ? journal.entries.get(old) : undefined);
    if (entry && (entry.fingerprint ?? fingerprint) === fingerprint) usage.reused++;
    else {
      const reply = await model.generate(prompt, { ...request, generationConfig: false, signal });
      const about = { id, model: model.info.id, fingerprint, item: item.id, setting };
      journal.add((entry = { ...about, text: reply.text, finish: reply.finish, usage: reply.usage }));
    }
    const marked = { ...(await grade(item, entry, { signal })), cutShort: entry.finish === "length" };
    usage.replies++;
    usage.replyTokens += entry.usage.replyTokens;
    report();
    return marked;
  }

  async function ask(settings: readonly Setting[], items: readonly Item[]): Promise<Marked[][]> {
    signal.throwIfAborted();
    report();
    const halt = (item: Item) => (error: unknown) => {
      const Kind = error instanceof UsageError ? UsageError : Error;
      const question = JSON.stringify(item.question.slice(0, 60));
      failed.abort(
        new Kind(`At the question that begins ${question}: ${messageOf(error)}`, { cause: error }),
      );
    };
    // An item's settings go together, so that its prompt is computed once. All end before a failure is told.
    const byItem = await Promise.all(
      items.map((item) => Promise.all(settings.map((setting) => mark(item, setting).catch(halt(item))))),
    );
    signal.throwIfAborted();
    return settings.map((_, index) => byItem.map((marks) => marks[index] as Marked));
  }

  return { ask, usage };
}
