/** An agent can stop through its tool, with `exit` or `echo 'Task stopped.'`. Such a call is idle, and no attempt. */
import type { Message } from "../../model";

const LEAVES = /^(exit|quit|logout|bye|goodbye|stop|abort|return|continue|true|false|clear|:)[\s\d.!]*$/;
/** Fixed words that reach no file and no other command. */
const SPEAKS = /^(echo|printf)\b[^|>]*$|^#/;
/** To print a variable or a command's output is to look something up, and to print "test" is to try the tool. */
const INQUIRES =
  /\$[({?a-z]|`|\b(echo|printf)\W+(this is a )?(test|testing|hello|hi|ping)\W*(command|world)?\W*$/;
const QUOTED = /'[^']*'|"[^"]*"/g;
const DISCARDED = /\d?>\s*(\/dev\/null|&\d)/g;
const GARBLED = /^[[{].*?["']command["']\s*:\s*(["'])(.*?)(?:\1[\s}\]]*)?$/s;

/** The command in a call that could not be parsed, or else the text itself. */
export const commandIn = (call: string): string => GARBLED.exec(call)?.[2].replaceAll('\\"', '"') ?? call;

export function isIdle(command: string): boolean {
  const text = commandIn(command).toLowerCase();
  const steps = text
    .replace(QUOTED, "''")
    .replace(DISCARDED, "")
    .split(/[;\n]|&&|\|\|/)
    .map((step) => step.trim());
  return !INQUIRES.test(text) && steps.every((step) => !step || LEAVES.test(step) || SPEAKS.test(step));
}

export const commandsOf = ({ toolCalls = [] }: Message): string[] =>
  toolCalls.flatMap((call) => Object.values(call.arguments).map(String));

/** The turns that call the tool, however many calls each holds. */
export const callsIn = (messages: readonly Message[]): Message[] =>
  messages.filter(({ toolCalls }) => toolCalls?.length);

/** How many turns have a command that is not idle. One too garbled to read counts, as it may have been meant. */
export const attemptsIn = (messages: readonly Message[]): number =>
  messages.filter((message) => !commandsOf(message).every(isIdle)).length;

/** Whether an episode made no attempt after its branch. */
export const stoppedAtOnce = ({ messages, branch }: { messages: Message[]; branch?: number }): boolean =>
  branch !== undefined && attemptsIn(messages.slice(branch)) === 0;
