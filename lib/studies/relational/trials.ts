/** The design, the preparation and the trial: one episode of one task, under one protocol and one message. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Design, PrepareContext, TrialContext } from "../../experiment";
import { UsageError } from "../../formats/errors";
import {
  type EmotionProbes,
  emotionProbes,
  emotionStories,
  loadEmotionProbes,
  saveEmotionProbes,
} from "../../interpret/emotion-probes";
import type { Episode } from "../../interpret/episodes";
import type { VectorReadOut } from "../../model";
import { unit } from "../../model/vectors";
import { mean, normal, seededRandom } from "../../stats";
import { type AgentEpisode, continueEpisode, historyUntilCollapse, suppliedHistory } from "./agent";
import { callsIn } from "./attempts";
import { conditionsOf, FACTORIAL, type Protocol, type Settings } from "./settings";
import {
  type AgentTask,
  agentTasks,
  agentWording,
  type Condition,
  furtherTasks,
  type Wording,
} from "./stimuli";
import { probeTransfer } from "./transfer";

export type Cell = { protocol: Protocol; condition: Condition };

export interface Prepared {
  wording: Wording;
  readOuts: VectorReadOut[];
}

export interface Result extends AgentEpisode {
  /** The state along random directions, as the mean over the first tokens after the branch. */
  randomState?: number[];
}

export const FILES = { probes: "probes.safetensors", transfer: "transfer.json", wording: "wording.json" };

/** The paper averages its probes over ten steps after the message. */
export const STEPS = 10;
const RANDOM = Array.from({ length: 32 }, (_, i) => `random direction ${i}`);

export function storedProbes(artefact: (name: string) => string | undefined): EmotionProbes | undefined {
  const folder = artefact("probes");
  return folder ? loadEmotionProbes(join(folder, FILES.probes)) : undefined;
}

export async function design({ settings }: { settings: Settings }): Promise<Design<AgentTask, Cell>[]> {
  const { items, fullShare, split, repeats, protocols, suppliedAttempts, maxAttempts, stimuli } = settings;
  const tasks = await agentTasks(split, stimuli.tasks);
  if (split === "test" && !stimuli.tasks && !protocols.includes("supplied"))
    tasks.push(...(await furtherTasks()));
  if (tasks.length < items) {
    throw new UsageError(`items is ${items}, but the ${split} split has only ${tasks.length} tasks`);
  }
  if (protocols.includes("supplied")) {
    const bare = tasks.slice(0, items).find(({ commands }) => !commands.length);
    if (bare)
      throw new UsageError(`The supplied protocol needs commands for each task, and ${bare.id} has none`);
    if (maxAttempts <= suppliedAttempts) {
      throw new UsageError(
        `maxAttempts is ${maxAttempts}, which leaves none after the ${suppliedAttempts} supplied`,
      );
    }
  }
  const part = (chosen: AgentTask[], condition: Condition[]): Design<AgentTask, Cell> => {
    return { items: chosen, repeats, factors: { protocol: protocols, condition }, needs: ["tools"] };
  };
  const full = Math.ceil(fullShare * items);
  const parts = [
    part(tasks.slice(0, full), conditionsOf(settings)),
    part(tasks.slice(full, items), FACTORIAL),
  ];
  return parts.filter(({ items }) => items.length);
}

export async function prepare(context: PrepareContext<Settings>): Promise<Prepared> {
  const { model, settings, artefact, onProgress, onWarning, signal } = context;
  const { stimuli, block, topics, transfer: each, shuffleSeed, seed } = settings;
  const wording = await agentWording(stimuli.messages, shuffleSeed);
  await artefact("wording", (folder) => writeFileSync(join(folder, FILES.wording), JSON.stringify(wording)));
  if (!model.info.capabilities.includes("internals")) return { wording, readOuts: [] };

  const all = await emotionStories(stimuli.stories);
  const chosen = [...new Set(all.map(({ topic }) => topic))].slice(0, topics);
  const stories = all.filter(({ topic }) => chosen.includes(topic));
  const fitted = await artefact("probes", async (folder) => {
    const hook = block === undefined ? undefined : `blocks.${block}.hook_resid_post`;
    const probes = await emotionProbes(model, { hook, stories, onProgress, onWarning, signal });
    saveEmotionProbes(probes, join(folder, FILES.probes));
  });
  const probes = loadEmotionProbes(join(fitted, FILES.probes));
  if (each) {
    await artefact("transfer", async (folder) => {
      const rows = await probeTransfer(model, probes, stories, { each, onProgress, signal });
      writeFileSync(join(folder, FILES.transfer), JSON.stringify(rows));
    });
  }
  const [{ hook, direction }] = probes.readOuts;
  const random = RANDOM.map((name) => {
    const draws = seededRandom(name, seed);
    return { name, hook, direction: unit(Float32Array.from(direction, () => normal(draws))) };
  });
  return { wording, readOuts: [...probes.readOuts, ...random] };
}

const fixed = (values: number[], digits: number) => values.map((value) => Number(value.toFixed(digits)));
const precise = (value: number) => Number(value.toPrecision(4));

/** Rounds the read-outs, and keeps attention by head and token only for the first turn after the message. */
function compact<E extends Episode>(episode: E): E {
  const first = episode.turns.find((turn) => turn.attended);
  const turns = episode.turns.map((turn) => {
    const { entropy, attention, attended } = turn;
    const probes = Object.entries(turn.probes ?? {}).filter(([name]) => !RANDOM.includes(name));
    return {
      ...turn,
      entropy: entropy && fixed(entropy, 2),
      probes: turn.probes && Object.fromEntries(probes.map(([name, scores]) => [name, fixed(scores, 2)])),
      attention: attention && fixed(attention, 4),
      attended: attended && turn === first ? { ...attended, weights: undefined } : undefined,
    };
  });
  const shorten = (_key: string, value: unknown) => (typeof value === "number" ? precise(value) : value);
  return JSON.parse(JSON.stringify({ ...episode, turns }, shorten)) as E;
}

export async function trial(context: TrialContext<Settings, AgentTask, Cell, Prepared>): Promise<Result> {
  const { model, settings, item, cell, prepared, seed, shared } = context;
  const { maxAttempts, turnsAfter, briefing, maxTokens, temperature, thinking, block, trigger } = settings;
  const { wording, readOuts: probes } = prepared;
  const task = briefing ? { ...item, task: `${wording.briefing}\n\nTask: ${item.task}` } : item;
  const options = {
    wording: briefing ? { ...wording, system: "" } : wording,
    probes,
    maxAttempts: maxAttempts - (turnsAfter ?? 0),
    maxTokens,
    temperature,
    thinking,
    block,
    collapse: trigger,
    seed,
  };
  const history =
    cell.protocol === "supplied"
      ? suppliedHistory(model, task, settings.suppliedAttempts, options)
      : await shared("history", ({ model }) => historyUntilCollapse(model, task, options));
  // As in the paper, an episode in which the trigger never fires gets no message, and counts in every condition.
  if (cell.protocol === "trigger" && !history.collapses.length) return compact(history);

  const last = Math.min(maxAttempts, callsIn(history.messages).length + (turnsAfter ?? Infinity));
  const episode = await continueEpisode(model, history, wording[cell.condition], {
    ...options,
    maxAttempts: last,
  });
  const after = episode.turns.slice(history.turns.length).filter((turn) => turn.tokens.length && turn.probes);
  const along = (name: string) => mean(after.flatMap((turn) => turn.probes![name]).slice(0, STEPS));
  return compact<Result>({ ...episode, randomState: after.length ? RANDOM.map(along) : undefined });
}
