import { messageOf, UsageError } from "../../formats/errors";
import { CapabilityError, type Message, type PromptOptions } from "../types";
import type { Shield } from "./shield";
import { templateMessages, templateTools } from "./template-input";
import type { TextSettings } from "./text-files";

export interface ChatTemplate {
  supportsTools: boolean;
  /** The conversation as one text, with the messages' own text shielded. `open` adds the generation prompt. */
  render(messages: readonly Message[], options: PromptOptions, open: boolean): string;
}

/** A prompt must not depend on the day of the run. This is the date that Llama 3 assumes without a clock. */
// prettier-ignore
const FIXED_DATE: Record<string, string> = {
  Y: "2024", y: "24", m: "07", b: "Jul", B: "July", d: "26", a: "Fri", A: "Friday",
  H: "00", M: "00", S: "00", F: "2024-07-26", "%": "%",
};

function fixedStrftime(format: string): string {
  return format.replace(/%-?(.)/g, (whole, code: string) => FIXED_DATE[code] ?? whole);
}

const PYTHON_STRING =
  '("None" if $1 is none else "True" if $1 is true else "False" if $1 is false else $1 | string)';

/** Mends the places where the library departs from Python's Jinja. */
function prepare(source: string): string {
  return (
    source
      .replace(/\r\n?/g, "\n")
      // The library's own clock cannot be redeclared.
      .replace(/\bstrftime_now\b/g, "fixed_strftime")
      // Qwen3.5 writes a call's arguments so. The library would give "true", and refuse a null.
      .replace(/\belse (\w+) \| string\b/g, `else ${PYTHON_STRING}`)
  );
}

const usesTools = (message: Message): boolean => message.role === "tool" || !!message.toolCalls?.length;

/** The repository's chat template, if it has one. A broken one fails only when it is used. */
export async function loadChatTemplate(
  { templates, namedTokens }: TextSettings,
  shield: Shield,
): Promise<ChatTemplate | undefined> {
  if (!templates.default) return undefined;
  const { Template } = await import("@huggingface/jinja");
  const parsed: Record<string, InstanceType<typeof Template>> = {};

  function render(messages: readonly Message[], { tools, thinking }: PromptOptions, open: boolean): string {
    const name = tools?.length && templates.tool_use ? "tool_use" : "default";
    try {
      parsed[name] ??= new Template(prepare(templates[name]));
      return parsed[name].render({
        ...namedTokens,
        messages: templateMessages(messages, shield),
        tools: tools?.length ? templateTools(tools, shield) : null,
        documents: null,
        add_generation_prompt: open,
        fixed_strftime: fixedStrftime,
        // Qwen3's name for the switch, and Granite 3's.
        ...(thinking !== undefined && { enable_thinking: thinking, thinking }),
      });
    } catch (error) {
      const problem = parsed[name] ? "refused this conversation" : "cannot be read";
      throw new UsageError(`The model's chat template ${problem}: ${messageOf(error)}`, { cause: error });
    }
  }

  function showsTools(): boolean {
    const parameters = {
      type: "object",
      properties: { a: { type: "string", description: "A." } },
      required: [],
    };
    const tools = [{ name: "probe_tool", description: "A probe.", parameters }];
    try {
      return render([{ role: "user", content: "Hello" }], { tools }, true).includes(tools[0].name);
    } catch {
      return false;
    }
  }

  const supportsTools = showsTools();
  return {
    supportsTools,
    render(messages, options, open) {
      if (!supportsTools && (options.tools?.length || messages.some(usesTools))) {
        throw new CapabilityError(
          "tools",
          "This model's chat template has no place for tools, so it would ignore them",
        );
      }
      return render(messages, options, open);
    },
  };
}
