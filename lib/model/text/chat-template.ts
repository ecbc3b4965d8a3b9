import { messageOf, UsageError } from "../../formats/errors";
import { withCallIds } from "../conversation";
import { CapabilityError, type Message } from "../types";
import type { SpecialTokenEscaper } from "./escaper";
import { checkNothingDropped, fitConversation, marked } from "./fit-conversation";
import { type Jinja, jinjaParser } from "./jinja";
import { closeThinking } from "./parse-reply";
import { templateMessages, templateTools } from "./template-input";
import { type Render, type Traits, traitsOf } from "./template-traits";
import type { TextSettings } from "./text-files";

export interface ChatTemplate {
  traits: Traits;
  canThink: boolean;
  /** The messages' own text is escaped. What the template cannot write is refused. */
  render: Render;
}

/** How many shapes of conversation are remembered as having passed the check. */
const REMEMBERED_SHAPES = 1000;

const usesTools = (message: Message): boolean => message.role === "tool" || !!message.toolCalls?.length;

/** The repository's chat template, if it has one. A broken one fails only when it is used. */
export async function loadChatTemplate(
  { templates, namedTokens }: TextSettings,
  escaper: SpecialTokenEscaper,
): Promise<ChatTemplate | undefined> {
  if (!templates.default) return undefined;
  const parse = await jinjaParser();
  const parsed: Record<string, Jinja> = {};

  const asWritten: Render = (messages, { tools, thinking = false }, open) => {
    const name = tools?.length && templates.tool_use ? "tool_use" : "default";
    function complain(problem: string): string {
      // Mistral's check that roles alternate skips calls and results, and so refuses a user who speaks after one.
      if (/alternate/.test(problem) && messages.some(usesTools)) return "";
      throw new Error(problem);
    }
    try {
      parsed[name] ??= parse(templates[name]);
      return parsed[name]({
        ...namedTokens,
        messages: templateMessages(withCallIds(messages), escaper),
        tools: tools?.length ? templateTools(tools, escaper) : null,
        documents: null,
        add_generation_prompt: open,
        // Qwen3's name for the switch, and Granite 3's.
        enable_thinking: thinking,
        thinking,
        complain,
      });
    } catch (error) {
      const problem = parsed[name] ? "refused this conversation" : "cannot be read";
      throw new UsageError(`The model's chat template ${problem}: ${messageOf(error)}`, { cause: error });
    }
  };

  const traits = traitsOf(asWritten);
  const source = templates.tool_use ?? templates.default;
  const fitted: Render = (messages, options, open) =>
    asWritten(fitConversation(withCallIds(messages), !!options.thinking, traits, source), options, open);
  const passed = new Set<string>();

  const render: Render = (messages, options, open) => {
    const { tools, thinking } = options;
    if (!traits.showsTools && (tools?.length || messages.some(usesTools))) {
      throw new CapabilityError(
        "tools",
        "This model's chat template has no place for tools, so it would ignore them",
      );
    }
    const text = fitted(messages, options, open);
    if (thinking && traits.thinkingInstruction && !text.includes(traits.thinkingInstruction)) {
      throw new UsageError(
        "This model's chat template does not ask it to think when it has tools and no system message",
      );
    }
    const marks = marked(messages);
    const shape = JSON.stringify([marks, !tools?.length, thinking, open]);
    if (!passed.has(shape)) {
      checkNothingDropped(marks, fitted(marks, options, open));
      if (passed.size >= REMEMBERED_SHAPES) passed.clear();
      passed.add(shape);
    }
    // Some templates have no switch, and always open a thinking block.
    return open && !thinking ? closeThinking(text) : text;
  };

  return { traits, canThink: /<\/?think>|thinking/.test(templates.default), render };
}
