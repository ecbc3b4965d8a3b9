import { type DecimalMark, numberIn, provenMark } from "../../formats/table/numbers";
import { parseNumber } from "../graders/numerals";
import type { CodeItem, LabelItem, NumberItem, TextItem } from "../types";
import type { Fault, TaskRow } from "./columns";

type Key<T> = T extends unknown ? Omit<T, "id" | "question"> : never;

const LABEL_PAIRS = [
  ["Yes", "No"],
  ["True", "False"],
];

/** A GSM8K-style answer is a worked solution with its result after "####". */
const resultOf = (row: TaskRow): string => (row.values.answer?.split("####").at(-1) ?? "").trim();

/** Gives the key of each row that has no options. How "01" and "1,200" are read depends on the other rows. */
export function keyReader(
  rows: TaskRow[],
  decimal: DecimalMark | undefined,
  fault: Fault,
): (row: TaskRow) => Key<NumberItem | LabelItem | TextItem> {
  const answers = new Set(rows.map(resultOf));
  const mark = decimal ?? provenMark(answers);
  const allDigits = [...answers].every((answer) => /^\d+$/.test(answer));

  return (row) => {
    const answer = resultOf(row);
    if (/^0\d+$/.test(answer)) {
      // AIME pads its keys ("033"), and models answer 33.
      const unpadded = answer.replace(/^0+(?=\d)/, "");
      return {
        kind: "text",
        answer,
        ...(allDigits && !answers.has(unpadded) && { alternatives: [unpadded] }),
      };
    }
    const [point, comma] = [numberIn(answer, "."), numberIn(answer, ",")];
    // Among whole numbers, "1,200" is a thousand and more. Beside both "1.5" and "2,5" it could be either.
    if (mark === "both" && point !== comma && Number.isFinite(point + comma)) {
      throw fault(`the answer "${answer}" could be ${point} or ${comma}. Set the decimal option.`, row);
    }
    const value = mark === "," && Number.isFinite(comma) ? comma : parseNumber(answer);
    if (value !== undefined && Math.abs(value) <= Number.MAX_SAFE_INTEGER)
      return { kind: "number", answer: value };
    for (const labels of LABEL_PAIRS) {
      const label = labels.find((word) => word.toLowerCase() === answer.toLowerCase());
      if (label) return { kind: "label", labels, answer: label };
    }
    return { kind: "text", answer };
  };
}

/** The key of a row that has tests. */
export function codeKey(row: TaskRow, fault: Fault): Key<CodeItem> {
  const { tests = "", visibleTests = "", entry, language = "javascript" } = row.values;
  if (!entry) throw fault('a row with tests needs the name of its function, in the column "entry".', row);
  if (!/^(javascript|js|python|py)$/i.test(language)) {
    throw fault(`the language must be JavaScript or Python, not "${language}".`, row);
  }
  return {
    kind: "code",
    language: /^p/i.test(language) ? "python" : "javascript",
    entry,
    tests: { visible: visibleTests, hidden: tests },
  };
}
