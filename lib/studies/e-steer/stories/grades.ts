/** From a story to its length and the judge's ratings. */
import type { Answer, Grader } from "../../../experiment";
import type { JobOptions } from "../../../formats/progress";
import type { Model } from "../../../model";
import type { StoryItem } from "./items";
import { loadJudge, rate, type Ratings, readQuestions } from "./judging";
import { withQuotes } from "../quotes";
import type { Settings } from "./settings";
import type { Story, StoryCell } from "./trials";
import { sentencesOf, wordsOf } from "../words";

type StoryAnswer = Answer<Settings, StoryItem, StoryCell, Story>;

/** The ratings are missing if there is no judge, or no story to judge. */
export type StoryGrade = Partial<Ratings> & { words: number };

/** What the judge reads. Our limit on tokens is no fault of the story, so a sentence that it cut is left out. */
export function materialOf(
  item: StoryItem,
  { story, cut }: Pick<Story, "story" | "cut">,
): { prompt: string; response: string } {
  const sentences = sentencesOf(story);
  const unfinished = cut && sentences.length > 1 && !/[.!?]["”']?$/.test(story);
  const response = unfinished ? story.slice(0, -sentences[sentences.length - 1].length).trimEnd() : story;
  return item.tags.set === "second"
    ? { prompt: item.text, response }
    : { prompt: `Finish this story: ${item.text}...`, response: `...${response}` };
}

/** Every answer of a batch is put to the judge at once. */
export async function graderWith(
  judge: Model | undefined,
  { settings, signal }: JobOptions & { settings: Settings },
): Promise<Grader<StoryAnswer, StoryGrade>> {
  const questions = await readQuestions(settings.files.questions);
  const gradeOne = async ({ item, result }: StoryAnswer): Promise<StoryGrade> => {
    const story = withQuotes(result.story, item.text);
    const words = wordsOf(story).length;
    const material = materialOf(item, { ...result, story });
    return { ...(judge && words ? await rate(judge, material, questions, signal) : {}), words };
  };
  return { grade: (answers) => Promise.all(answers.map(gradeOne)), close: () => judge?.close() };
}

export async function grader(
  context: JobOptions & { settings: Settings },
): Promise<Grader<StoryAnswer, StoryGrade>> {
  const { settings, onProgress, signal } = context;
  return graderWith(await loadJudge(settings.judge, { onProgress, signal }), context);
}
