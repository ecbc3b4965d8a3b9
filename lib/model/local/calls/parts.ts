import { UsageError } from "../../../formats/errors";
import type { TextCodec } from "../../text";
import type { ModelInfo } from "../../types";
import type { Checkpoint } from "../checkpoint";
import type { EngineClient } from "../engine/client";
import type { Target } from "../graph/target";

/** What every call on a local model works with. */
export interface Parts {
  id: string;
  target: Target;
  base?: ModelInfo["base"];
  codec: TextCodec;
  engine: EngineClient;
  openCheckpoint(): Checkpoint;
  /** How many tokens the cache has room for. */
  cacheTokens: number;
}

export function checkIds(ids: readonly number[], { target: { model } }: Parts): void {
  const unknown = ids.find((id) => !Number.isInteger(id) || id < 0 || id >= model.vocabulary);
  if (unknown !== undefined) {
    throw new UsageError(
      `Token id ${unknown} is outside this model's vocabulary (0 to ${model.vocabulary - 1})`,
    );
  }
}

/** Checks that a request's tokens exist and fit, and returns the most that a sequence may have. */
export function checkFit(ids: readonly number[], parts: Parts, reply = 0): number {
  const {
    target: { model },
    cacheTokens,
  } = parts;
  if (!ids.length) throw new UsageError("The prompt is empty");
  checkIds(ids, parts);
  const tooLong = (limit: string) =>
    new UsageError(
      `The prompt has ${ids.length} tokens${reply ? " and needs room for a reply" : ""}, but ${limit}`,
    );
  if (ids.length + reply > model.context) throw tooLong(`the model's context holds ${model.context}`);
  if (ids.length + reply > cacheTokens)
    throw tooLong(`the memory budget holds ${cacheTokens}; raise memoryBudget`);
  return Math.min(model.context, cacheTokens);
}
