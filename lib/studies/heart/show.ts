/** How `show` draws the result of `heart`: how the answer was chosen, the answer, and a row for each attempt. */
import { formatCount } from "../../view/format";
import type { HeartResult } from "./types";

export function outcomeOf({ verifier, accepted }: HeartResult): string {
  if (verifier === "vote") return "Chosen by majority vote, and not verified";
  if (verifier === "pick") return "Picked by a model, and not verified";
  if (!accepted) return "Nothing was accepted, so this is the first answer";
  return {
    oracle: "Accepted by an oracle that knows the key, so this is an upper bound",
    tests: "Passed the visible tests",
    terminal: "Accepted at the terminal",
    callback: "Accepted by your verifier",
  }[verifier];
}

function partsOf(result: HeartResult): unknown[] {
  const { final, rounds, usage } = result;
  const attempts = rounds.flatMap(({ candidates }, round) =>
    candidates.map(({ cue, answer, accepted, feedback }) => ({
      Round: round,
      Cue: cue?.id ?? "",
      Answer: answer ?? "(none found)",
      Ruling: accepted === undefined ? "" : accepted ? "accepted" : "rejected",
      Feedback: feedback ?? "",
    })),
  );
  // With no number for its token, the reply is drawn as plain text, with its line breaks.
  const reply = { tokens: [final.text], values: [NaN] };
  return [`${outcomeOf(result)} (${formatCount(usage.generations, "generation")}).`, reply, attempts];
}

export const showable = (result: HeartResult): HeartResult =>
  Object.defineProperty(result, Symbol.for("affect-lab.show"), { value: () => partsOf(result) });
