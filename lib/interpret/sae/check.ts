import { UsageError } from "../../formats/errors";
import type { Tensor } from "../../formats/safetensors";
import { median } from "../../stats/describe";
import { dot, rowOf } from "../../model/vectors";

/** Refuses anything but finite numbers of shape [tokens, width]. */
export function checkActivations({ shape, data }: Tensor): void {
  if (shape.length !== 2 || shape[1] < 1 || shape[0] * shape[1] !== data.length) {
    throw new UsageError(`An SAE takes [tokens, width], not ${data.length} values of shape [${shape}].`);
  }
  for (let i = 0; i < data.length; i++) {
    if (!Number.isFinite(data[i])) {
      throw new UsageError(`Row ${Math.floor(i / shape[1])} of the activations holds ${data[i]}.`);
    }
  }
}

/** Refuses a token so long that it would be all that an SAE learns, while its variance looked explained. */
export function checkNoSinks({ shape: [tokens, width], data }: Tensor): void {
  const rows = Array.from({ length: tokens }, (_, token) => rowOf(data, token, width));
  const lengths = rows.map((row) => Math.sqrt(dot(row, row)));
  const typical = median(lengths);
  const sink = lengths.findIndex((length) => length > 50 * typical);
  if (sink >= 0 && typical > 0) {
    throw new UsageError(
      `Row ${sink} of the activations is ${Math.round(lengths[sink] / typical)} times the median length. ` +
        "Leave attention sinks out with ordinaryTokens.",
    );
  }
}

/** Refuses any setting that is not a whole number from 1. */
export function checkCounts(counts: Record<string, number>): void {
  for (const [name, value] of Object.entries(counts)) {
    if (!Number.isInteger(value) || value < 1) {
      throw new UsageError(`${name} must be a whole number from 1, not ${value}.`);
    }
  }
}
