/** What a chat template does with each part of a conversation, found by rendering small ones. */
import type { Message, PromptOptions, Tool } from "../types";
import { changedRange } from "./locate-span";

/** The conversation as one text. `open` adds the generation prompt. */
export type Render = (messages: readonly Message[], options: PromptOptions, open: boolean) => string;

export interface Traits {
  /** Gemma 2 never writes a system message, and Mistral only before a user's message that comes last. */
  writesSystem: "always" | "never" | "before-last-user";
  showsTools: boolean;
  /** How many calls of one turn it writes: Granite 3.3 and SmolLM3 none, Llama 3 one. */
  writesCalls: "none" | "one" | "all";
  /** Llama 3 and Mistral leave out the words of a turn that has calls. */
  writesWordsBesideCalls: boolean;
  /** Granite 3.3 asks for thinking in its own system message, which the user's would replace. */
  thinkingInstruction?: string;
  /** Mistral writes a space between the generation prompt and the reply. */
  replyLead: "" | " ";
  /** What it writes after the assistant's words. */
  afterReply: string;
}

const MARK = "PROBEMARK";
const parameters = { type: "object", properties: { a: { type: "string", description: "A." } }, required: [] };
const TOOL: Tool = { name: "probe_tool", description: "A probe.", parameters };

const say = (role: Message["role"], content = "Hello"): Message => ({ role, content });
const calling = (content: string, ...values: string[]): Message[] => [
  say("user"),
  { ...say("assistant", content), toolCalls: values.map((a) => ({ name: TOOL.name, arguments: { a } })) },
  ...values.map(() => say("tool")),
];

export function traitsOf(render: Render): Traits {
  /** Empty if the template refuses the conversation. */
  function attempt(messages: Message[], options: PromptOptions = {}): string {
    try {
      return render(messages, options, messages.at(-1)!.role !== "assistant");
    } catch {
      return "";
    }
  }
  const tools = [TOOL];
  const keeps = (messages: Message[], options?: PromptOptions) => attempt(messages, options).includes(MARK);

  function thinkingInstruction(): string | undefined {
    const both = (messages: Message[]) => [true, false].map((thinking) => attempt(messages, { thinking }));
    const [on, off] = both([say("user")]);
    const [onWithSystem, offWithSystem] = both([say("system"), say("user")]);
    if (on === off || !onWithSystem || onWithSystem !== offWithSystem) return undefined;
    const { from, to } = changedRange(on, off);
    return on.slice(from, to).trim();
  }

  const briefed = [say("system", MARK), say("user")];
  const answered = attempt([say("user"), say("assistant", MARK)]);
  return {
    writesSystem: !keeps(briefed)
      ? "never"
      : keeps([...briefed, say("assistant")])
        ? "always"
        : "before-last-user",
    showsTools: attempt([say("user")], { tools }).includes(TOOL.name),
    writesCalls: keeps(calling("", "x", MARK), { tools })
      ? "all"
      : keeps(calling("", MARK), { tools })
        ? "one"
        : "none",
    writesWordsBesideCalls: keeps(calling(MARK, "x"), { tools }),
    thinkingInstruction: thinkingInstruction(),
    replyLead: answered.startsWith(`${attempt([say("user")])} ${MARK}`) ? " " : "",
    afterReply: answered.split(MARK)[1] ?? "",
  };
}
