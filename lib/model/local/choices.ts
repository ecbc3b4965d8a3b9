export const DEFAULT_MODEL = "ibm-granite/granite-4.0-350m";
/** What the shipped dials and the reference results belong to. A later commit, even of its README, would not do. */
export const DEFAULT_REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2";
export const PRECISIONS = ["f32", "q8", "q4"] as const;
export const DEVICES = ["auto", "cpu", "gpu"] as const;
