/** One study made of several, each with its own settings, designs, trial, grader and analysis. */
import { z } from "zod";
import type { Analysis, Answer, Cell, Design, Grader, Item, Profile, Study } from "../experiment";
import { defineStudy } from "../experiment";
import type { JobOptions } from "../formats/progress";
import {
  analysisView,
  asDesigned,
  contrastIn,
  filterIn,
  linkedTo,
  ownCell,
  standingFor,
  storedId,
} from "./part-view";

type Settings = { parts: string[] } & Record<string, unknown>;
type AnyAnswer = Answer<unknown, Item, Cell, unknown>;

const ONE_EXCHANGE = { promptTokens: 100, replyTokens: 100 };

export interface Whole extends Pick<Study, "name" | "title" | "description" | "version"> {
  /** Ordinary studies, in running order. A part's name is the key of its settings and its trials' `part`. */
  parts: readonly Study[];
  /** Settings at the top level that every part gets, as it does `seed`. A part may list them too. */
  common?: z.ZodRawShape;
  /** What a profile changes of `parts` and of the common settings. The rest comes from the parts' profiles. */
  profiles?: { [K in Profile]?: Record<string, unknown> };
  /** The answer, from the analyses of the parts that have trials. By default their answers in a row. */
  answer?(analyses: Record<string, Partial<Analysis>>): string | undefined;
}

/** Several analyses as one, with their answers in a row. */
export function joined(all: readonly Partial<Analysis>[]): Analysis {
  return {
    answer: all.flatMap(({ answer }) => answer ?? []).join(" ") || undefined,
    tables: all.flatMap(({ tables = [] }) => tables),
    figures: all.flatMap(({ figures = [] }) => figures),
    claims: all.flatMap(({ claims = [] }) => claims),
    notes: [...new Set(all.flatMap(({ notes = [] }) => notes))],
  };
}

function schemaOf(parts: readonly Study[], common: z.ZodRawShape): Study["settings"] {
  const names = parts.map(({ name }) => name);
  const nested = parts.map(({ name, settings = z.object({}) }) => {
    const schema = settings as z.ZodObject;
    const repeated = Object.keys(common).filter((key) => key in schema.shape);
    const mask = Object.fromEntries(repeated.map((key) => [key, true as const]));
    return [name, (repeated.length ? schema.omit(mask as Record<never, true>) : schema).prefault({})];
  });
  const chosen = z.array(z.enum(names)).min(1).default(names);
  return z.object({ parts: chosen, ...common, ...Object.fromEntries(nested) });
}

async function graderOf(
  part: Study,
  context: JobOptions & { settings: unknown },
): Promise<Grader<AnyAnswer, unknown>> {
  if (part.grader) return part.grader(context);
  return { grade: (answers) => Promise.all(answers.map((answer) => part.grade?.(answer) ?? {})) };
}

/** Joins studies into one. Ids of tables, figures and claims, and names of artefacts, are common to all. */
export function studyOfParts({ parts, common: extra, profiles = {}, answer, ...about }: Whole): Study {
  const common = { ...extra, seed: z.number().int().default(0) };
  const chosen = (settings: Settings) => parts.filter(({ name }) => settings.parts.includes(name));
  const partOf = (cell: Cell) => parts.find(({ name }) => name === cell.part) as Study;
  const own = ({ name }: Study, settings: Record<string, unknown>) => ({
    ...(settings[name] as object),
    ...Object.fromEntries(Object.keys(common).map((key) => [key, settings[key]])),
  });
  const profile = (name: Profile) => ({
    ...Object.fromEntries(parts.map((part) => [part.name, part.profiles?.[name] ?? {}])),
    ...profiles[name],
  });
  const paths = (keysOf: (part: Study) => readonly string[]) =>
    parts.flatMap((part) => keysOf(part).map((key) => (key in common ? key : `${part.name}.${key}`)));

  const study: Study = {
    ...about,
    settings: schemaOf(parts, common),
    profiles: { quick: profile("quick"), reference: profile("reference"), paper: profile("paper") },
    extendable: ["parts", ...paths(({ extendable = ["items", "repeats"] }) => extendable)],
    gradingSettings: paths(({ gradingSettings = [] }) => gradingSettings),

    async design({ settings, model }) {
      const designs: Design[] = [];
      for (const part of chosen(settings)) {
        for (const design of [
          await part.design({ settings: own(part, settings), model }),
        ].flat() as Design[]) {
          const cells = (design.cells ?? [{}]).map((cell) => ({ part: part.name, ...cell }));
          const items = design.items.map((item) => ({ ...item, id: storedId(part.name, item.id) }));
          designs.push({ ...design, cells, items });
        }
      }
      return designs;
    },

    prepare: standingFor<NonNullable<Study["prepare"]>>(
      async (context) => {
        const prepared: Record<string, unknown> = {};
        for (const part of parts) {
          const cells = context.cells.filter((cell) => cell.part === part.name).map(ownCell);
          if (!cells.length) continue;
          prepared[part.name] = await part.prepare?.({
            ...context,
            cells,
            settings: own(part, context.settings),
          });
        }
        return prepared;
      },
      parts.map(({ prepare }) => prepare),
    ),

    trial: standingFor<Study["trial"]>(
      (context) => {
        const part = partOf(context.cell);
        const [settings, prepared] = [own(part, context.settings), context.prepared[part.name]];
        return part.trial({ ...context, ...asDesigned(context), settings, prepared });
      },
      parts.map(({ trial }) => trial),
    ),

    grader: standingFor<NonNullable<Study["grader"]>>(
      async (context) => {
        // Opened on first use, so that running one part does not load another's judge.
        const opened = new Map<Study, Grader<AnyAnswer, unknown>>();
        return {
          async grade(answers) {
            const grades = new Map<AnyAnswer, unknown>();
            for (const part of new Set(answers.map(({ cell }) => partOf(cell)))) {
              const settings = own(part, context.settings);
              const grader = opened.get(part) ?? (await graderOf(part, { ...context, settings }));
              opened.set(part, grader);
              const given = answers.filter(({ cell }) => cell.part === part.name);
              const found = await grader.grade(
                given.map((one) => ({ ...one, ...asDesigned(one), settings })),
              );
              given.forEach((one, index) => grades.set(one, found[index]));
            }
            return answers.map((one) => grades.get(one));
          },
          async close() {
            for (const grader of opened.values()) await grader.close?.();
          },
        };
      },
      parts.map(({ grade, grader }) => grade ?? grader),
    ),

    contrasts: (settings) =>
      chosen(settings).flatMap((part) => {
        const { name, contrasts = [] } = part;
        const seen = own(part, settings);
        const declared = typeof contrasts === "function" ? contrasts(seen) : contrasts;
        return declared.map((contrast) => contrastIn(name, seen, contrast));
      }),

    outputs: (settings) =>
      Object.fromEntries(
        chosen(settings).flatMap((part) => {
          const { name, outputs = {} } = part;
          const declared = typeof outputs === "function" ? outputs(own(part, settings)) : outputs;
          return Object.entries({ [`part-${name}`]: {}, ...declared }).map(([id, filter]) => [
            id,
            filterIn(name, filter),
          ]);
        }),
      ),

    async analyse(context) {
      const begun = new Set(await context.collect({}, ({ cell }) => cell.part));
      const analyses: Record<string, Partial<Analysis>> = {};
      for (const part of parts.filter(({ name }) => begun.has(name))) {
        await context.pause();
        const view = analysisView(part.name, own(part, context.settings), context);
        analyses[part.name] = linkedTo(part.name, (await part.analyse?.(view)) ?? {});
      }
      const all = joined(Object.values(analyses));
      return answer ? { ...all, answer: answer(analyses) } : all;
    },

    quoted: parts.some(({ quoted }) => quoted)
      ? (settings) =>
          parts.flatMap((part) => {
            const { name, quoted = [] } = part;
            return (typeof quoted === "function" ? quoted(own(part, settings)) : quoted).map((field) =>
              typeof field === "string" ? { path: field, where: { part: name } } : field,
            );
          })
      : undefined,

    tokensPerTrial(settings, cell) {
      const part = partOf(cell);
      return part.tokensPerTrial?.(own(part, settings), ownCell(cell)) ?? ONE_EXCHANGE;
    },

    async compare(runs) {
      const all = [];
      for (const part of parts) {
        const seen = runs.map((run) => ({
          ...run,
          manifest: { ...run.manifest, settings: own(part, run.manifest.settings) },
        }));
        all.push(linkedTo(part.name, (await part.compare?.(seen)) ?? {}));
      }
      const { tables, figures } = joined(all);
      return { tables, figures };
    },
  };
  return defineStudy(study);
}
