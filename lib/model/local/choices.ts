export const DEFAULT_MODEL = "ibm-granite/granite-4.0-350m";
export const PRECISIONS = ["f32", "q8", "q4"] as const;
export const DEVICES = ["auto", "cpu", "gpu"] as const;
