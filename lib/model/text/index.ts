export { loadTextCodec, type EncodedPrompt, type TextCodec } from "./codec";
export { parseReply } from "./parse-reply";
