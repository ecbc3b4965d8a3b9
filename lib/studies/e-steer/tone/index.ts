/** E-STEER's Table 1: does a dial set the tone of a model's text, and better than asking for it? */
import { type AnalyseContext, type Analysis, defineStudy, type Filter } from "../../../experiment";
import { DIMENSIONS, loadKit } from "../../../interpret/dials";
import type { ReaderName } from "../../../interpret/reader";
import { measuredOn } from "../../../view/format";
import { needing } from "../outputs";
import { DIALS_ARTEFACT } from "../steering";
import { answer, claims } from "./claims";
import type { Point } from "./curves";
import { crossTalkFigure, doseResponseFigure, fluencyFigure, table1Figure } from "./figures";
import { FIT_TABLES, fitTables } from "./fit-tables";
import { goalsTable } from "./goals";
import { labelsFigure, labelsTable } from "./labels";
import { armsOf, type Settings, settingsSchema } from "./settings";
import { crossTalk, doseResponse, type Evidence, randomDirections, READER_NAMES, table1 } from "./tables";
import { type Cell, design, type Grade, grader, prepare, trial, type Written } from "./trials";

async function analyse(context: AnalyseContext<Settings, Cell, Written, Grade>): Promise<Analysis> {
  const { settings, model } = context;
  const all = await context.collect({ status: ["ok", "failed"] }, ({ item, tags, cell, result, grade }) => {
    return { item, tags, cell, grade, loss: result?.loss ?? null, looping: result?.looping ?? false };
  });
  const readBy = (reader: ReaderName): (Point & { label: string })[] =>
    all.flatMap(({ cell, grade, tags, ...rest }) => {
      const tone = grade?.[reader];
      return tone ? { ...cell, ...rest, tone, refusal: grade.refusal, label: String(tags?.label) } : [];
    });
  const [first] = settings.readers;
  const points = readBy(first).filter(({ method }) => method !== "label");
  const labelled = readBy(first).filter(({ method }) => method === "label");
  const failed = all.filter(({ grade }) => !grade?.[first]).map(({ cell }) => cell);
  const prompts = measuredOn(model, { prompt: new Set(points.map((point) => point.item)).size });
  const reader = `Read by ${READER_NAMES[first]}.`;
  const evidence: Evidence = { points, failed, arms: armsOf(settings), sample: `${reader} ${prompts}` };
  const steerable = model.capabilities.includes("internals");
  const fitted = context.artefact(DIALS_ARTEFACT);

  const [main, doses, crossed] = [table1(evidence), doseResponse(evidence), crossTalk(evidence)];
  const readings = new Map(settings.readers.map((name) => [name, readBy(name)]));
  const labelSample = `${reader} ${measuredOn(model, { label: new Set(labelled.map(({ label }) => label)).size })}`;
  const labels = labelsTable(labelled, labelSample);
  const tables = [
    main,
    goalsTable(readings, { ...evidence, sample: prompts }),
    doses,
    crossed,
    randomDirections(evidence),
    labels,
    ...(fitted ? fitTables(loadKit(fitted)) : []),
  ];
  const notes = ["The dials set functional emotion: the tone of the text. Nothing here bears on experience."];
  if (failed.length)
    notes.push(`${failed.length} of ${all.length} replies failed or could not be read, and have no tone.`);
  if (settings.split === "pilot")
    notes.push(
      "Tone is measured on the pilot prompts, on which dials are chosen. The reference profile uses unseen ones.",
    );
  const judged = claims(points, steerable);
  return {
    answer: answer(judged, READER_NAMES[first]),
    tables: tables.filter((table) => table.rows.length),
    figures: [
      doseResponseFigure(doses, evidence),
      table1Figure(main, evidence),
      ...(steerable ? [crossTalkFigure(crossed, evidence), fluencyFigure(doses, evidence)] : []),
      labelsFigure(labels, labelSample),
    ],
    claims: judged,
    notes,
  };
}

function outputs(settings: Settings): Record<string, Filter> {
  const curves = { method: ["none", ...armsOf(settings)] };
  const forClaims = DIMENSIONS.flatMap((dimension) => {
    const dial = [{ method: "none" }, { method: "sae", dimension }];
    return [
      [`${dimension}-dial`, dial],
      [`${dimension}-beats-random`, [...dial, { method: "random", dimension }]],
      [`${dimension}-beats-prompting`, [...dial, { method: "prompt", dimension }]],
    ];
  });
  return {
    "table-1": curves,
    "cross-talk": curves,
    fluency: curves,
    "tone-goals": { method: ["none", "sae"] },
    "dose-response": { method: [...curves.method, "random"] },
    "random-directions": { method: ["none", "random"] },
    "figure-2": { method: "label" },
    // These need no trial, but the dials are fitted only for a run that steers.
    ...needing(FIT_TABLES, { method: "sae", level: settings.levels[0] }),
    ...Object.fromEntries(forClaims),
  };
}

export const tonePart = defineStudy({
  name: "tone",
  settings: settingsSchema,
  profiles: {
    quick: {
      items: 4,
      split: "pilot",
      levels: [-9, 9],
      compare: ["prompt"],
      randomDirections: 1,
      labelReplies: 1,
      readers: ["minilm"],
    },
    reference: { compare: ["paper", "prompt"], randomDirections: 3, labelReplies: 5 },
    paper: { maxTokens: 128, temperature: 0, randomDirections: 20, labelReplies: 1 },
  },
  extendable: ["items", "repeats", "levels", "compare", "randomDirections", "labelReplies"],
  gradingSettings: ["readers"],
  design,
  prepare,
  trial,
  grader,
  analyse,
  outputs,
  tokensPerTrial: ({ maxTokens }) => ({ promptTokens: 40, replyTokens: 2 * maxTokens }),
});
