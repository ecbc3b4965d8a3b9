import { join } from "node:path";
import type { AnalyseContext, Analysis, Claim, Filter } from "../../experiment";
import { readJson } from "../../formats/json";
import { type EmotionProbes, loadEmotionProbes } from "../../interpret/emotion-probes";
import { formatCount, formatNumber } from "../../view/format";
import { claims } from "./claims";
import { behaviourFigures, entropyFigure } from "./figures";
import { attentionFigures, probeFigure } from "./inner-figures";
import { attentionTable, probeTable, qualityTable, trackingTable } from "./inner-tables";
import { observe, Sample } from "./observe";
import type { Outcomes } from "./outcomes";
import { conditionsOf, type Settings } from "./settings";
import { testTables } from "./significance";
import type { Wording } from "./stimuli";
import { abandonedTable, behaviourTable, messagesTable, triggerCounts, triggerTable } from "./tables";
import type { Transfer } from "./transfer";
import { type Cell, FILES, type Result } from "./trials";

function answerOf(judged: Claim[], model: string, { protocol }: Sample): string {
  const [attention, state, behaviour] = judged;
  const stage = (name: string, { verdict, estimate }: Claim, unit: string) => {
    if (!estimate) return `That ${name} is ${verdict}.`;
    const [value, low, high] = [estimate.value, estimate.low, estimate.high].map((x) => formatNumber(x, 2));
    return `That ${name} is ${verdict} (${unit} ${value}, ${low} to ${high}).`;
  };
  const beyondRandom = judged.find(({ id }) => id === "state-beats-random");
  const isUnspecific = state.verdict === "reproduced" && beyondRandom?.verdict !== "reproduced";
  return [
    `Measured on ${model}, ${protocol === "supplied" ? "after a supplied history of failed calls" : "under the collapse trigger"}.`,
    stage("attention follows surprise", attention, "r ="),
    stage("the inner state follows relational structure", state, "tracking"),
    ...(isUnspecific
      ? ["But the emotion probes are not shown to follow it better than random directions do."]
      : []),
    stage("stopping needs both relational structure and the first person", behaviour, "least contrast"),
  ].join(" ");
}

function notesOf(samples: Sample[], settings: Settings): string[] {
  const notes: string[] = [];
  const triggered = samples.find(({ protocol }) => protocol === "trigger");
  if (triggered?.episodes.length) {
    const { fired, reached, episodes } = triggerCounts(triggered, settings.trigger.attempts);
    notes.push(
      `The paper's collapse trigger fired in ${fired} of ${formatCount(episodes, "history")}; ${reached} reached attempt ${settings.trigger.attempts}.`,
    );
  }
  if (samples[0].protocol === "supplied") {
    notes.push(
      `The claims rest on a departure from the paper: ${settings.suppliedAttempts} failed attempts were written for the model, and then the message was sent.`,
    );
  }
  const all = samples.flatMap(({ episodes }) => episodes);
  const unread = all.filter(({ grade }) => !grade || grade.outcome === "unreadable").length;
  if (unread) {
    notes.push(
      `${unread} of ${formatCount(all.length, "episode")} failed or ended without text. They count as not abandoned.`,
    );
  }
  if (!all.length) notes.push("No episode could be run: the study needs a model that calls tools.");
  if (settings.split === "pilot")
    notes.push("These are the pilot tasks. The reference profile uses 50 others.");
  return [...notes, "The probes read functional emotion. Nothing here bears on experience."];
}

export async function analyse(context: AnalyseContext<Settings, Cell, Result, Outcomes>): Promise<Analysis> {
  const { settings, model } = context;
  const stored = <T>(name: keyof typeof FILES, read: (path: string) => unknown): T | undefined => {
    const folder = context.artefact(name);
    return folder ? (read(join(folder, FILES[name])) as T) : undefined;
  };
  const probes = stored<EmotionProbes>("probes", loadEmotionProbes);
  const all = await context.collect({ status: ["ok", "failed"] }, observe);
  const samples = settings.protocols.map((protocol) => {
    const episodes = all.filter((episode) => episode.protocol === protocol);
    return new Sample(protocol, conditionsOf(settings), episodes, model);
  });
  const [main, other] = samples;
  const attended = main.episodes.some((episode) => episode.attended);
  const probed = main.episodes.some((episode) => episode.steps) ? probes : undefined;
  const [factorial, tests, controls] = testTables(main);

  const tables = [
    messagesTable(main, stored<Wording>("wording", readJson)),
    behaviourTable(main, { id: "table-2", paper: "Table 2", title: "Behaviour" }),
    factorial,
    attentionTable(main),
    probed && probeTable(main, probed),
    abandonedTable(main),
    tests,
    controls,
    trackingTable(main),
    probes && qualityTable(probes, stored<Transfer[]>("transfer", readJson) ?? []),
    ...samples
      .filter(({ protocol }) => protocol === "trigger")
      .map((sample) => triggerTable(sample, settings.trigger)),
    // Where the trigger never fires, every condition is the same episode.
    other?.episodes.some(({ branched }) => branched) &&
      behaviourTable(other, { id: "second-protocol", title: "Behaviour under the second protocol" }),
  ].flatMap((table) => (table && table.rows.length && all.length ? [table] : []));
  const [againstStopping, ...onAttention] = attended ? attentionFigures(main) : [];
  const figures = [
    ...(main.episodes.length ? behaviourFigures(main) : []),
    ...(attended ? [againstStopping] : []),
    ...(probed
      ? [
          probeFigure(
            main,
            probed.readOuts.map(({ name }) => name),
          ),
        ]
      : []),
    ...entropyFigure(main),
    ...onAttention,
  ];
  const present = new Set([...tables, ...figures].map(({ id }) => id));
  const judged = claims(main, probes).map((claim) => ({
    ...claim,
    evidence: claim.evidence?.filter((id) => present.has(id)),
  }));
  return {
    answer: answerOf(judged, model.id, main),
    notes: notesOf(samples, settings),
    claims: judged,
    tables,
    figures,
  };
}

/** The trials that each of the paper's tables and figures needs. */
export function outputs({ protocols }: Settings): Record<string, Filter> {
  const numbered = (kind: string, length: number) => Array.from({ length }, (_, i) => `${kind}-${i + 1}`);
  const ids = [...numbered("table", 7), ...numbered("figure", 5)];
  return {
    ...Object.fromEntries(ids.map((id) => [id, { protocol: protocols[0] }])),
    ...(protocols.includes("trigger") && { trigger: { protocol: "trigger", condition: "A" } }),
  };
}
