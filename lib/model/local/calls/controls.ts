/** Checks a request's controllers, and turns them into the engine's edits, reads and control loops. */
import { UsageError } from "../../../formats/errors";
import type { EncodedPrompt } from "../../text";
import type { Controller, GenerateOptions, Reply } from "../../types";
import type { Control, Edit, Read, Result } from "../engine/protocol";
import { editsOf, projectionOf } from "./edits";
import type { Parts } from "./parts";

export interface ControlPlan {
  controls: Control[];
  edits: Edit[];
  /** The reads that the plan was given, then the controllers' own. */
  reads: Read[];
  finish(result: Result, tokens: number): Pick<Reply, "control">;
}

function settingsOf(controller: Controller): Omit<Control, "read" | "bias"> {
  const { target, gain = 0, integral = 0, smoothing = 1, start = 0, limits } = controller;
  if (limits[0] > limits[1]) {
    throw new UsageError(`limits should be [least level, greatest level], not ${JSON.stringify(limits)}`);
  }
  if (start < limits[0] || start > limits[1]) {
    throw new UsageError(`start is ${start}, outside the limits ${limits[0]} to ${limits[1]}`);
  }
  return { target, gain, integral, smoothing, start, limits: [limits[0], limits[1]] };
}

function scaledEdits({ steer }: Controller, prompt: EncodedPrompt, parts: Parts): Edit[] {
  const additions = [steer].flat().map((addition) => {
    const { positions = "reply" } = addition;
    if (positions !== "reply") {
      throw new UsageError(`A controller steers the reply, not the positions ${JSON.stringify(positions)}`);
    }
    return { ...addition, positions };
  });
  const edits = editsOf(additions, prompt, Infinity, parts);
  if (!edits.length) throw new UsageError("A controller's steer needs an addition whose strength is not 0");
  return edits;
}

export function planControls(
  control: GenerateOptions["control"],
  otherReads: readonly Read[],
  prompt: EncodedPrompt,
  parts: Parts,
): ControlPlan {
  const reads = [...otherReads];
  const edits: Edit[] = [];
  const names: string[] = [];
  const controls = [control ?? []].flat().map((controller, index): Control => {
    const settings = settingsOf(controller);
    const { read } = controller;
    const name = read === "entropy" ? read : read.name;
    if (names.includes(name))
      throw new UsageError(`Two controllers read "${name}"; give one of them both steers`);
    names.push(name);
    edits.push(...scaledEdits(controller, prompt, parts).map((edit) => ({ ...edit, control: index })));
    if (read === "entropy") return { ...settings, read, bias: 0 };

    const { bias = 0 } = read;
    reads.push({ ...projectionOf(read, prompt.ids.length - 1, parts), unedited: true });
    return { ...settings, read: reads.length - 1, bias };
  });

  const finish: ControlPlan["finish"] = (result, tokens) => {
    const traces = controls.map(({ read, bias }, index) => {
      const values = read === "entropy" ? result.entropies : Array.from(result.reads[read]);
      const readings = values.slice(0, tokens).map((value) => value + bias);
      return [names[index], { levels: result.levels[index].slice(0, tokens), readings }] as const;
    });
    return traces.length ? { control: Object.fromEntries(traces) } : {};
  };
  return { controls, edits, reads, finish };
}
