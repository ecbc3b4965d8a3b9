import { UsageError } from "../../../formats/errors";
import type { Prompt, TokenizeOptions, Tokens } from "../../types";
import { checkIds, type Parts } from "./parts";

export function tokenize(parts: Parts, prompt: Prompt, options: TokenizeOptions): Tokens {
  const { codec } = parts;
  const { ids: all, locate } = codec.encodePrompt(prompt, options);
  checkIds(all, parts);
  const { from, to } = locate(options.span ?? { from: 0 });
  const ids = all.slice(from, to);
  return {
    from,
    ids,
    tokens: codec.pieces(all.slice(0, to)).slice(from),
    special: ids.map((id) => codec.isSpecial(id)),
  };
}

export function tokenId(parts: Parts, token: string | number): number {
  const { codec } = parts;
  if (typeof token !== "string") {
    if (typeof token !== "number") throw new UsageError('A token is its text, such as " Mary", or its id.');
    checkIds([token], parts);
    return token;
  }
  const ids =
    codec.controlId(token) === undefined ? codec.encodeContinuation(token) : [codec.controlId(token)!];
  if (ids.length === 1) return ids[0];
  const pieces = codec.pieces(ids).map((piece) => JSON.stringify(piece));
  throw new UsageError(
    `${JSON.stringify(token)} is not one token but ${ids.length}${ids.length ? `: ${pieces.join(", ")}` : ""}. ` +
      "Give one token's text, with its leading space if it has one, or its id.",
  );
}
