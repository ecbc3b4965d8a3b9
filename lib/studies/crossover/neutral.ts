/**
 * The regulator's experiment again, with a target near neutral. The first one's targets need the dial close to
 * its end, where a controller has little left to turn. This was designed after seeing that, so it is exploratory.
 */
import { type Analysis, defineStudy } from "../../experiment";
import { regulatorPart } from "./regulator";
import { analyse, outputs } from "./regulator/analyse";
import { settingsSchema } from "./regulator/settings";
import { ARTEFACT, prepare } from "./regulator/trials";

const NAME = "neutral";
/** About what the default model writes when nothing pulls it. */
const TARGET = 3.1;
const AFTERWARDS = "This target was chosen after the regulator had shown no gain at stronger ones.";

/** Ids and artefacts are common to all the parts of a study. */
const renamed = (id: string): string => (id.startsWith(ARTEFACT) ? NAME + id.slice(ARTEFACT.length) : id);

const retitled = <T extends { id: string; title: string }>(exhibit: T): T => ({
  ...exhibit,
  id: renamed(exhibit.id),
  title: `${exhibit.title}, with a neutral target`,
});

function asNeutral({
  answer,
  notes,
  claims = [],
  tables = [],
  figures = [],
}: Partial<Analysis>): Partial<Analysis> {
  return {
    answer: answer?.replace(/^The/, "With a neutral target, in an exploratory second experiment, the"),
    notes: notes?.map((note) => note.replace("regulator part", `${NAME} part`)),
    claims: claims.map((claim) => ({
      ...claim,
      id: renamed(claim.id),
      statement: claim.statement.replace(/\.$/, ", when the target is neutral."),
      primary: false,
      evidence: claim.evidence?.map(renamed),
      departures: [...(claim.departures ?? []), AFTERWARDS],
    })),
    tables: tables.map(retitled),
    figures: figures.map(retitled),
  };
}

const { targets, grid, paces, fitItems } = settingsSchema.shape;

export const neutralPart = defineStudy({
  ...regulatorPart,
  name: NAME,
  title: "The regulator, with a neutral target",
  settings: settingsSchema.extend({
    targets: targets.default({ up: TARGET, down: TARGET }),
    grid: grid.unwrap().default([0, 1.5, 3, 4.5, 6]),
    paces: paces.unwrap().default([8, 20]),
    fitItems: fitItems.unwrap().default(96),
  }),
  prepare: (context) =>
    prepare({ ...context, artefact: (name, fit) => context.artefact(renamed(name), fit) }),
  analyse: async (context) =>
    asNeutral(await analyse({ ...context, artefact: (name) => context.artefact(renamed(name)) })),
  outputs: Object.fromEntries(Object.entries(outputs).map(([id, filter]) => [renamed(id), filter])),
});
