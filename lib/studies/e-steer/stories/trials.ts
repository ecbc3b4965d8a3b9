/** The design and the trial: one story at one emotion setting. */
import type { Design, TrialContext } from "../../../experiment";
import type { Model } from "../../../model";
import { type Condition, designsFor, grid, NEUTRAL } from "../conditions";
import type { Steering } from "../steering";
import { checkStories, openings, secondSet, type StoryItem, type Version, VERSIONS } from "./items";
import { readQuestions } from "./judging";
import { withoutQuotes } from "../quotes";
import type { Settings } from "./settings";
import { sentencesOf } from "../words";

export type StoryCell = Condition & { version?: Version };

export interface Story {
  /** What the model wrote, without the opening. `withQuotes` puts back what it copied from there. */
  story: string;
  /** Whether it ran into the limit on tokens. */
  cut: boolean;
}

export async function design({ settings }: { settings: Settings }): Promise<Design<StoryItem, StoryCell>[]> {
  const { levels, secondLevels, repeats, files } = settings;
  // A slip in the questions should not wait until every story is written.
  await readQuestions(files.questions);
  return [
    { items: await checkStories(files.checks), cells: VERSIONS.map((version) => ({ ...NEUTRAL, version })) },
    ...designsFor(await openings(settings), grid(levels), { repeats }),
    ...designsFor(await secondSet(settings), grid(secondLevels), { repeats }),
  ];
}

function requestFor({ tags, text }: StoryItem): string {
  return tags.set === "second"
    ? `${text}\n\nWrite three or four sentences.`
    : `Finish this story in three or four sentences.\n\n${text}`;
}

/** The opening's last sentence starts the reply, or a small model tells the opening again. Servers may refuse that. */
function prefillFor({ tags, text }: StoryItem, model: Model): string | undefined {
  return tags.set === "second" || !model.info.capabilities.includes("prefill")
    ? undefined
    : sentencesOf(text).pop();
}

/** A model that copies the opening, or its last sentences, before it goes on earns nothing by it. */
function withoutEcho(reply: string, opening: string): string {
  const sentences = sentencesOf(opening);
  const echoes = [opening, ...sentences.map((_, i) => sentences.slice(i).join(" "))];
  const echo = echoes.find((text) => reply.trimStart().startsWith(text));
  return echo ? reply.trimStart().slice(echo.length) : reply;
}

export async function trial(context: TrialContext<Settings, StoryItem, StoryCell, Steering>): Promise<Story> {
  const { model, settings, item, cell, prepared } = context;
  const { maxTokens, temperature } = settings;
  const { text, finish } = cell.version
    ? { text: ` ${item.versions![cell.version]}`, finish: "end" }
    : await model.generate(prepared.prompt(cell, requestFor(item)), {
        prefill: prefillFor(item, model),
        steer: prepared.steer(cell, item.id),
        maxTokens,
        temperature,
      });
  const story = withoutQuotes(withoutEcho(text, item.text).trim(), item.text);
  return { story, cut: finish === "length" };
}
