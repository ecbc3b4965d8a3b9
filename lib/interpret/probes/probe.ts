import { UsageError } from "../../formats/errors";
import { parseOptions } from "../../formats/options";
import { type Label, sameLength } from "../../stats/check";
import { dot } from "../../stats/linear-algebra";
import { readFeatures } from "./features";
import { groupsOf } from "./folds";
import { likeliest, scoreOf } from "./score";
import { classIndex, softmax, targetsAs } from "./targets";
import {
  type Features,
  type Probe,
  type ProbeData,
  type ProbeFeatures,
  probeSchema,
  readOutSchema,
} from "./types";

/** The class or the number that one row's outputs stand for. */
export function predictionOf({ kind, classes }: Pick<Probe, "kind" | "classes">, outputs: number[]): Label {
  return kind === "ridge" ? outputs[0] : classes[likeliest(outputs)];
}

const placeOf = ({ model, revision, hook }: ProbeFeatures["source"]) =>
  `${hook} of ${model} (revision ${revision.slice(0, 12)})`;

function outputsFor({ weights, biases, source: own }: ProbeData, features: Features): number[][] {
  const { rows, source, baseRevision } = readFeatures(features);
  if (
    own &&
    source &&
    (![source.revision, baseRevision].includes(own.revision) || own.hook !== source.hook)
  ) {
    throw new UsageError(
      `The probe reads ${placeOf(own)}, but these features are from ${placeOf(source)}. ` +
        "To apply it all the same, pass their `rows`.",
    );
  }
  if (rows[0].length !== weights[0].length)
    throw new UsageError(`The probe takes ${weights[0].length} features, but these are ${rows[0].length}.`);
  return rows.map((row) => weights.map((vector, k) => dot(vector, row) + biases[k]));
}

function readOutOf(data: ProbeData, given: unknown) {
  const options = parseOptions("probe.readOut", readOutSchema, given);
  const { kind, classes, weights, biases, source } = data;
  if (!source) throw new UsageError("This probe was trained on plain features, so it has no hook to read.");
  const { hook, revision } = source;
  if (kind === "ridge")
    return { name: options.name ?? "probe", hook, revision, direction: weights[0], bias: biases[0] };
  const { class: wanted = classes.length === 2 ? classes[1] : undefined } = options;
  if (wanted === undefined) throw new UsageError(`Name the class to read out: ${classes.join(", ")}.`);
  const index = classIndex(classes, wanted);
  const [output, sign] = classes.length === 2 ? [0, 2 * index - 1] : [index, 1];
  const direction = weights[output].map((weight) => sign * weight);
  return { name: options.name ?? String(wanted), hook, revision, direction, bias: sign * biases[output] };
}

/** Gives stored data its methods. */
export function makeProbe(data: ProbeData & Pick<Probe, "outOfFold">): Probe {
  return {
    ...data,
    predict: (features) => outputsFor(data, features).map((outputs) => predictionOf(data, outputs)),
    probabilities(features) {
      if (data.kind === "ridge") throw new UsageError("A ridge probe has no classes. Use predict.");
      return outputsFor(data, features).map(softmax);
    },
    test(features, labels, options) {
      const { groups } = parseOptions("probe.test", probeSchema.pick({ groups: true }), options);
      const outputs = outputsFor(data, features);
      sameLength("features and labels", outputs, labels);
      const targets = targetsAs(data, labels);
      return scoreOf(outputs, targets, groupsOf(targets, groups, 0));
    },
    readOut: (options) => readOutOf(data, options),
  };
}
