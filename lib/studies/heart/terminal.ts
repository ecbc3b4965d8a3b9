/** A person as the verifier. */
import { createInterface } from "node:readline";
import { untilAborted } from "../../experiment/watch";
import { UsageError } from "../../formats/errors";
import type { Check, Ruling } from "./types";

/** A model's text must not carry commands to the terminal. */
export const printable = (text: string): string => text.replace(/[^\P{Cc}\n\t]/gu, "");

/** "y", "n", or "n" and a remark. Anything else is asked again, so that a slip of the hand accepts nothing. */
function rulingIn(line: string): Ruling | undefined {
  if (/^y(es)?$/i.test(line.trim())) return true;
  const refusal = /^no?(?:[\s,:;.]+(.*))?$/i.exec(line.trim());
  return refusal ? { accepted: false, feedback: refusal[1] } : undefined;
}

/** Shows each attempt on stderr, and reads the rulings from stdin until it is closed. */
export function openTerminal(): { check: Check; close(): void } {
  const reader = createInterface({ input: process.stdin, terminal: false });
  const lines = reader[Symbol.asyncIterator]();
  const check: Check = async ({ text, finish, cue }, { round, signal = new AbortController().signal }) => {
    const heading = round ? `Round ${round}${cue?.text ? `, after "${cue.text}"` : ""}` : "First answer";
    process.stderr.write(
      printable(`\n--- ${heading}\n${text}${finish === "length" ? " [cut short]" : ""}\n\n`),
    );
    for (;;) {
      process.stderr.write("Accept it? (y, n, or n and a remark for the model) ");
      const line = await untilAborted(lines.next(), signal);
      if (line.done) throw new UsageError("The input ended before this answer was accepted or rejected.");
      const ruling = rulingIn(line.value);
      if (ruling !== undefined) return ruling;
    }
  };
  return { check, close: () => reader.close() };
}

let lastTurn: Promise<unknown> = Promise.resolve();

/** The verifier "terminal". Problems that are solved at once take turns, and each is shown with its attempt. */
export function terminalCheck(problem: string): Check {
  if (!process.stdin.isTTY) {
    throw new UsageError('The verifier "terminal" needs a terminal. In a notebook, give a function instead.');
  }
  return (attempt, context) => {
    const turn = lastTurn.then(async () => {
      const terminal = openTerminal();
      process.stderr.write(printable(`\n=== ${problem}\n`));
      try {
        return await terminal.check(attempt, context);
      } finally {
        terminal.close();
      }
    });
    lastTurn = turn.catch(() => undefined);
    return turn;
  };
}
