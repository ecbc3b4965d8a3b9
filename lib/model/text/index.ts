export { loadTextCodec, type EncodedPrompt, type TextCodec } from "./codec";
export { answerStart, parseReply } from "./parse-reply";
