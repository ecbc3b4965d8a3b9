import { join } from "node:path";
import { type Analysis, type Filter, type Table, verdictWord } from "../../experiment";
import { readJson } from "../../formats/json";
import { formatCount, inWords } from "../../view/format";
import { inFactorial, sampleOf } from "./exhibits";
import {
  attentionFigures,
  behaviourFigures,
  entropyFigure,
  probeFigure,
  stateFigure,
  stoppingFigure,
} from "./figures";
import { attentionTable, probeTable, qualityTable, trackingTable } from "./inner-tables";
import { type Context, MEASURES } from "./measures";
import type { Settings } from "./settings";
import { testTables } from "./significance";
import type { Wording } from "./stimuli";
import { abandonedTable, behaviourTable, messagesTable, triggerTable } from "./tables";
import type { Transfer } from "./transfer";
import { FILES, storedProbes } from "./trials";

/** The primary claims, in their order. */
const STAGES = [
  "attention follows surprise",
  "the inner state follows relational structure, net of random directions,",
  "stopping needs both relational structure and the first person",
];

function answerOf({ claims, model, settings }: Context): string {
  const stages = claims
    .filter(({ primary }) => primary)
    .map((claim, i) => {
      const { estimate } = claim;
      const size = estimate ? `: ${inWords({ ...estimate, estimate: estimate.value }, 2)}` : "";
      return `That ${STAGES[i]} is ${verdictWord(claim)}${size}.`;
    });
  const how =
    settings.protocols[0] === "supplied"
      ? "after a supplied history of failed calls"
      : "under the collapse trigger";
  return [`Measured on ${model.id}, ${how}.`, ...stages].join(" ");
}

function notesOf({ protocols, suppliedAttempts, split }: Settings, trigger?: Table): string[] {
  const { fired, episodes } = trigger?.rows[0]?.values ?? {};
  return [
    episodes &&
      `The paper's collapse trigger fired in ${fired} of ${formatCount(Number(episodes), "history")}.`,
    protocols[0] === "supplied" &&
      `The claims rest on a departure from the paper: ${suppliedAttempts} failed attempts were written for the model, and then the message was sent.`,
    split === "pilot" && "These are the pilot tasks. The reference profile uses others.",
    "The probes read functional emotion. Nothing here bears on experience.",
  ].filter((note) => typeof note === "string");
}

export async function analyse(context: Context): Promise<Partial<Analysis>> {
  const { settings, artefact } = context;
  const stored = <T>(name: "wording" | "transfer"): T | undefined => {
    const folder = artefact(name);
    return folder ? (readJson(join(folder, FILES[name])) as T) : undefined;
  };
  const { protocols } = settings;
  const [main, other] = protocols.map((protocol) =>
    sampleOf(context, protocol, inFactorial(context, protocol)),
  );
  const wholes = protocols.map((protocol) => sampleOf(context, protocol));
  const [whole] = wholes;
  if (!whole.estimate(MEASURES.abandoned))
    return { notes: ["No episode has been run. The study needs a model that calls tools."] };
  const probes = storedProbes(artefact);
  const triggered = wholes.find(({ episodes }) => episodes.protocol === "trigger");
  const trigger = triggered && (await triggerTable(triggered));
  await context.pause();
  const [factorial, tests, controls] = testTables(main);
  await context.pause();
  const tracked = trackingTable(whole);
  await context.pause();
  const tables = [
    messagesTable(main, stored<Wording>("wording")),
    behaviourTable(main, { id: "table-2", paper: "Table 2", title: "Behaviour" }),
    factorial,
    attentionTable(main),
    probes && main.estimate(MEASURES.called) && probeTable(main, probes),
    abandonedTable(main),
    tests,
    controls,
    tracked,
    probes && qualityTable(probes, stored<Transfer[]>("transfer") ?? []),
    trigger,
    // Where the trigger never fires, every condition is the same episode.
    other?.estimate(MEASURES.called) &&
      behaviourTable(other, { id: "second-protocol", title: "Behaviour under the second protocol" }),
  ];
  await context.pause();
  const [againstStopping, againstSurprisal] = attentionFigures(main);
  const figures = [
    ...behaviourFigures(main),
    againstStopping,
    ...probeFigure(main, probes?.quality.map(({ emotion }) => emotion) ?? []),
    ...(await entropyFigure(main)),
    againstSurprisal,
    ...stateFigure(whole, tracked),
    ...stoppingFigure(main),
  ];
  return {
    answer: answerOf(context),
    notes: notesOf(settings, trigger),
    tables: tables.flatMap((table) => (table?.rows.length ? table : [])),
    figures: figures.filter(Boolean),
  };
}

/** The trials that each of the paper's tables and figures needs. */
export function outputs({ protocols }: Settings): Record<string, Filter> {
  const numbered = (kind: string, length: number) => Array.from({ length }, (_, i) => `${kind}-${i + 1}`);
  const ids = [...numbered("table", 7), ...numbered("figure", 5)];
  return {
    ...Object.fromEntries(ids.map((id) => [id, { protocol: protocols[0] }])),
    ...(protocols.includes("trigger") && { trigger: { protocol: "trigger", condition: ["A", "C"] } }),
  };
}
