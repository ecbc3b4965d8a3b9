export { attribute, type Attribution, type AttributionPart } from "./attribute";
export { patchSweep, type PatchSweep } from "./patch-sweep";
