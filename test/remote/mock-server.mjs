import { remoteModel } from "../../dist/model/remote/index.js";
import { serve, setEnvironment } from "../helpers/loopback.mjs";

export const usage = { prompt_tokens: 7, completion_tokens: 2 };
export const json = (response, body, status = 200, headers = {}) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
export const say = (response, message, choice) =>
  json(response, { choices: [{ message, finish_reason: "stop", ...choice }], usage });
export const hello = (_, response) => say(response, { content: "Hello" });
export const refuse = (response, status, message, headers) =>
  json(response, { error: { message } }, status, headers);

/** The model "big" on a loopback server. `pages` are what the server says of itself. */
export async function setUp(t, handle = hello, { pages, ...options } = {}, variables = {}) {
  setEnvironment(t, { AFFECT_LAB_API_KEY: undefined, OPENAI_API_KEY: "sk-ambient", ...variables });
  const server = await serve(t, handle, pages);
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  const model = remoteModel("big", { baseUrl: server.url, retryDelayMs: 1, onWarning, ...options });
  return { ...server, warnings, model };
}
