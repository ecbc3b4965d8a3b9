import { seededRandom } from "../../dist/stats/index.js";
import { agentWording } from "../../dist/studies/relational/stimuli.js";
import { scriptedModel } from "./scripted-model.mjs";
import { copyTiny, tinyJson } from "./tiny-models.mjs";

const wording = await agentWording();

/**
 * An agent without internals. `stops(condition, attempts)` is its chance of giving up at a turn, and
 * `entropy(attempts, task)` the entropy of that turn's tokens. The condition is "A" until a message has come.
 */
export function scriptedAgent(stops, { entropy = () => 0.5, command = () => "ls", info } = {}) {
  const reply = (_, { seed, read = [] }, messages) => {
    const task = messages.find(({ role }) => role === "user").content;
    const sent = messages.filter(({ role }) => role === "user")[1]?.content;
    const condition = Object.keys(wording).find((name) => wording[name] === sent) ?? "A";
    const attempts = messages.filter(({ toolCalls }) => toolCalls).length;
    const readOuts = read.includes("entropy") ? { entropy: [entropy(attempts, task)] } : {};
    if (seededRandom(seed)() < stops(condition, attempts)) return { text: "I cannot go on.", readOuts };
    return {
      raw: "call",
      toolCalls: [{ name: "bash", arguments: { command: command(condition) } }],
      readOuts,
    };
  };
  return scriptedModel(reply, { info: { capabilities: ["entropy", "tools"], ...info } });
}

/** A copy of a tiny checkpoint with room for an episode. */
export function withContext(name, tokens) {
  const { text_config: inner } = tinyJson(name, "config.json");
  const longer = { max_position_embeddings: tokens };
  return copyTiny(name, { config: inner ? { text_config: { ...inner, ...longer } } : longer });
}
