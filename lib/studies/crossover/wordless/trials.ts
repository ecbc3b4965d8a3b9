import type { Answer, TrialContext } from "../../../experiment";
import { type Dimension, type EmotionKit, steeringOf } from "../../../interpret/dials";
import { seededRandom, shuffle, sum } from "../../../stats";
import {
  conditionOf,
  type Cue,
  heartTrial,
  type Question,
  revisionPrompt,
  type Transcript,
} from "../../heart";
import type { Arm, Condition, Prepared } from "./design";
import { asHeart, type Settings } from "./settings";
import { type Shift, shiftOf, SPAN, stateOf } from "./state";

type Context = TrialContext<Settings, Question, Condition, Prepared>;

/** What moves the state, each against the cue's feeling-free twin alone. */
export const SOURCES = {
  cue: "Text cue",
  reworded: "Another twin",
  dials: "Dial setting",
  onCue: "While reading the cue",
} as const;
export type Source = keyof typeof SOURCES;

export interface Reading extends Record<Source, Shift> {
  said: { cue?: string; twin?: string; reworded?: string };
  /** The emotion's dial setting. */
  setting: Record<Dimension, number>;
}

export type Result = Transcript | Reading;

export interface Outcome {
  solved: boolean;
  /** After the first answer, round 1 and so on. */
  solvedBy: boolean[];
  revisions: number;
  unreadable: number;
  /** Revisions that give the first answer again. */
  unchanged: number;
  replyTokens: number;
}

/** Each problem has random directions of its own, so that an interval over problems covers directions too. */
function cuesFor(arm: Arm, { prepared: { cues, levels, kit }, seedFor }: Context): Cue[] {
  if (arm === "cues" || arm === "resample") return cues;
  return Object.entries(levels).map(([emotion, setting]) => {
    if (arm === "bare") return { id: "none", emotion };
    const steer = steeringOf(
      kit as EmotionKit,
      arm === "dials" ? "sae" : "random",
      setting,
      seedFor("directions"),
    );
    return { id: arm === "dials" ? emotion : `as long as ${emotion}`, emotion, steer };
  });
}

function loop(context: Context, arm: Arm, rounds: number): Promise<Transcript> {
  const settings = { ...asHeart(context.settings), rounds };
  const prepared = { ...context.prepared, cues: new Map([[settings.cues, cuesFor(arm, context)]]) };
  const cell = conditionOf(settings, arm === "resample" ? "resample" : "heart");
  return heartTrial({ ...context, settings, prepared, cell });
}

async function reading(context: Context, emotion: string): Promise<Reading> {
  const { model, settings, item, prepared, seedFor } = context;
  const readers = { dials: (prepared.kit as EmotionKit).dials, probes: prepared.probes };
  const deck = prepared.cues.filter((cue) => cue.emotion === emotion);
  const [cue, other = cue] = shuffle(deck, seededRandom(seedFor("cue", emotion)));
  const [first] = (await loop(context, "bare", 0)).attempts;
  const previous = { text: settings.show === "answer" ? first.answer : first.text, accepted: false };
  const under = (text = "", { levels = {}, span = SPAN } = {}) => {
    const prompt = revisionPrompt(item.problem, previous, { ...cue, text }, prepared.stimuli.phrases);
    const steer = readers.dials.at(levels, { positions: SPAN });
    return stateOf(model, prompt, { ...readers, system: settings.system, steer, span });
  };
  const setting = prepared.levels[emotion];
  const [twin, cued, reworded, steered, onTwin, onCue] = await Promise.all([
    under(cue.twin),
    under(cue.text),
    under(other.twin),
    under(cue.twin, { levels: setting }),
    ...[cue.twin, cue.text].map((text = "") => under(text, { span: { text } })),
  ]);
  return {
    said: { cue: cue.text, twin: cue.twin, reworded: other.twin },
    setting,
    cue: shiftOf(twin, cued, readers),
    reworded: shiftOf(twin, reworded, readers),
    dials: shiftOf(twin, steered, readers),
    onCue: shiftOf(onTwin, onCue, readers),
  };
}

export function trial(context: Context): Promise<Result> {
  const { arm, emotion = "" } = context.cell;
  return arm === "state" ? reading(context, emotion) : loop(context, arm, context.settings.rounds);
}

/** The oracle has marked each attempt already. A reading needs no grade. */
export function grade({ settings, result }: Answer<Settings, Question, Condition, Result>): Partial<Outcome> {
  if (!("attempts" in result)) return {};
  const [[first, ...revisions], final] = [result.attempts, result.attempts[result.final]];
  const solved = Boolean(final.accepted);
  return {
    solved,
    solvedBy: Array.from({ length: settings.rounds + 1 }, (_, round) => solved && final.round <= round),
    revisions: revisions.length,
    unreadable: revisions.filter(({ answer }) => answer === undefined).length,
    unchanged: revisions.filter(({ answer }) => answer !== undefined && answer === first.answer).length,
    replyTokens: sum(revisions.map(({ replyTokens }) => replyTokens)),
  };
}
