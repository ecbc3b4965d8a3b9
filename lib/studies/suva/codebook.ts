/** The codes that sentences of reasoning get. data/stimuli/suva/codebook.csv holds ours. */
import { UsageError } from "../../formats/errors";
import { readTable } from "../../formats/table";
import { stimulusPath } from "./asking";

export interface Code {
  code: string;
  kind: "understanding" | "value";
  /** For the model coder. */
  meaning: string;
  example?: string;
  /** For the fast coder. `*` ends a word in any way, `#` is an amount, and `...` is up to four words. */
  phrases: string[];
}

/** The label of a sentence that no code fits. */
export const NONE = "none";

/** The label of a sentence that rejects a value. */
export const rejected = (code: string): string => `not ${code}`;

/** Every label that a sentence can get from codes of one kind. */
export function labelsOf(codebook: readonly Pick<Code, "code" | "kind">[], wanted: Code["kind"]): string[] {
  const codes = codebook.filter(({ kind }) => kind === wanted).map(({ code }) => code);
  return wanted === "value" ? [...codes, ...codes.map(rejected)] : codes;
}

const text = { type: "text" } as const;
const optional = { type: "text", optional: true } as const;

export async function loadCodebook(path = stimulusPath("codebook.csv")): Promise<Code[]> {
  const columns = { code: text, kind: text, meaning: text, example: optional, phrases: optional };
  const seen = new Set([NONE]);
  return (await readTable(path, { columns })).rows.map(({ row, values }) => {
    const [code, kind] = [values.code, values.kind].map((word) => word.trim().toLowerCase());
    if (kind !== "understanding" && kind !== "value")
      throw new UsageError(`${path}, row ${row}: kind must be understanding or value, not "${values.kind}".`);
    if (seen.has(code) || code.startsWith(rejected("")))
      throw new UsageError(`${path}, row ${row}: the code "${code}" is used twice, or is reserved.`);
    seen.add(code);
    const phrases = (values.phrases ?? "")
      .split("|")
      .map((phrase) => phrase.trim())
      .filter(Boolean);
    return { code, kind, meaning: values.meaning, example: values.example, phrases };
  });
}
