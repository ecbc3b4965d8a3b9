import { UsageError } from "../../formats/errors";
import { allFinite, type Tensor } from "../../formats/tensor";

export function checkShape({ shape, data }: Tensor): void {
  if (shape.length !== 2 || shape[1] < 1 || shape[0] * shape[1] !== data.length) {
    throw new UsageError(`An SAE takes [tokens, width], not ${data.length} values of shape [${shape}].`);
  }
}

/** Refuses NaN and infinity in rows of `width`, of which the first is row `first`. */
export function checkFinite(data: Float32Array, width: number, first = 0): void {
  if (allFinite(data)) return;
  const index = data.findIndex((value) => !Number.isFinite(value));
  throw new UsageError(`Row ${first + Math.floor(index / width)} of the activations holds ${data[index]}.`);
}

/** Refuses a token so long that it would be all that an SAE learns, while its variance looked explained. */
export function checkNoSinks(lengths: Float32Array): void {
  const typical = lengths.slice().sort()[Math.floor(lengths.length / 2)];
  const sink = lengths.findIndex((length) => length > 50 * typical);
  if (sink >= 0 && typical > 0) {
    throw new UsageError(
      `Row ${sink} of the activations is ${Math.round(lengths[sink] / typical)} times the median length. ` +
        "Leave attention sinks out with ordinaryTokens.",
    );
  }
}
