import { resolve } from "node:path";
import type { Command } from "commander";
import { writeFileAtomic } from "../formats/atomic";
import { messageOf, UsageError } from "../formats/errors";
import { checkReplaceable } from "../formats/replaceable";
import type { AnalyseOptions } from "../experiment";
import type { Episode } from "../interpret/episodes";
import { interruptible } from "./job";
import { addLocalModelOptions, type ModelFlags, withModel } from "./model-options";

interface Flags extends ModelFlags {
  out: string;
  probes: boolean;
}

async function replayLog(log: string, flags: Flags, job: AnalyseOptions): Promise<void> {
  const { out } = flags;
  const asNumbers = /\.json$/i.test(out);
  const { checkPagePath } = await import("../view/page-path.js");
  if (asNumbers) checkReplaceable(out, "a file of episodes", /^\{"format":"affect-lab\/episodes"/);
  else checkPagePath(out);
  const { readTranscripts, replay } = await import("../interpret/episodes/index.js");
  const { emotionProbes } = await import("../interpret/emotion-probes/index.js");
  const { writeEpisodes } = await import("../view/episode/index.js");
  const { collapsesIn } = await import("../view/episode/collapse.js");
  const transcripts = await readTranscripts(log, { onWarning: job.onWarning });
  const episodes: Episode[] = [];
  await withModel(flags, job, async (model) => {
    const probes = flags.probes ? await emotionProbes(model, job) : undefined;
    for (const transcript of transcripts) {
      try {
        episodes.push(await replay(model, transcript, { ...job, probes }));
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
        job.onWarning?.(`Left out "${transcript.id}": ${messageOf(error)}`);
      }
    }
  });
  if (!episodes.length) throw new UsageError(`No conversation in ${log} could be replayed`);
  if (asNumbers)
    writeFileAtomic(out, JSON.stringify({ format: "affect-lab/episodes", version: 1, episodes }));
  else writeEpisodes(episodes, out);
  console.log(`Replayed ${episodes.length} of ${transcripts.length}. ${collapsesIn(episodes)}`);
  console.log(`Wrote ${resolve(out)}`);
}

/** Adds `affect-lab replay`. */
export function addReplayCommand(program: Command): void {
  const command = program
    .command("replay")
    .description("read entropy, emotion probes and attention along an agent's log")
    .argument(
      "<log>",
      "OpenAI's or Anthropic's messages, as JSON, JSON Lines or a table, or a log of Inspect",
    )
    .requiredOption("--out <file>", "the page to write, or with .json the numbers")
    .option("--no-probes", "leave out the emotion probes, which take minutes to fit the first time");
  addLocalModelOptions(command).action((log: string, flags: Flags) =>
    interruptible((job) => replayLog(log, flags, job)),
  );
}
