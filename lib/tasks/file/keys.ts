import type { FileOptions } from "../../formats/table";
import { numberIn, provenMark } from "../../formats/table/numbers";
import { parseNumber } from "../graders/numerals";
import type { CodeItem, LabelItem, NumberItem, TextItem } from "../types";
import { answerOf, type Fault, type TaskRow } from "./columns";

type Key<T> = T extends unknown ? Omit<T, "id" | "question"> : never;

const LABEL_PAIRS = [
  ["Yes", "No"],
  ["True", "False"],
];

/** No key that a reply could match: a missing value, a fraction turned into a date, an accountant's minus, an estimate. */
const LOST_NUMBER = new RegExp(
  `^(?:${[
    /n\/?a|nan|null|<na>|-?inf/,
    /\d{4}-\d\d-\d\d|\d\d?-(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)/,
    /\([$€£]?\d+(?:,\d{3})*(?:\.\d+)?\)|[\d.,]+-/,
    /(?:about|approx\.?|ca\.?|~) ?[\d.,]+/,
  ]
    .map(({ source }) => source)
    .join("|")})$`,
  "i",
);

/** A GSM8K-style answer is a worked solution with its result after "####". */
const resultOf = (row: TaskRow): string => answerOf(row).split("####").at(-1)!.trim();

/**
 * Gives the key of each row that has no options. How the texts "01" and "1,200" are read depends on the other
 * rows and on the file's delimiter. What the file stores as a number is that number.
 */
export function keyReader(
  rows: TaskRow[],
  { decimal, delimiter }: Pick<FileOptions, "decimal" | "delimiter">,
  fault: Fault,
): (row: TaskRow) => Key<NumberItem | LabelItem | TextItem> {
  const answers = new Set(rows.map(resultOf));
  const texts = rows.filter(({ values }) => typeof values.answer === "string").map(resultOf);
  const proven = provenMark(texts);
  // "1,2" may be a list, so it settles the others only where semicolons show that commas are decimal marks.
  const mark = decimal ?? (proven === "," && delimiter !== ";" ? "both" : proven);
  const isNumber = (text: string) => parseNumber(text) !== undefined || Number.isFinite(numberIn(text, ","));
  const words = texts.filter((text) => !isNumber(text));
  const takesCommas =
    mark === "," || (!decimal && proven === "," && !words.length && texts.length === rows.length);
  const mostlyNumbers = words.length < rows.length && words.every((word) => LOST_NUMBER.test(word));
  const allDigits = [...answers].every((answer) => /^\d+$/.test(answer));

  return (row) => {
    const stored = row.values.answer;
    if (typeof stored === "number" && Number.isFinite(stored)) return { kind: "number", answer: stored };
    const answer = resultOf(row);
    if (!answer) throw fault("the answer is missing.", row);
    if (mostlyNumbers && LOST_NUMBER.test(answer)) {
      throw fault(
        `the other answers are numbers, but this is "${answer}". Mend it, or quote it if it is meant.`,
        row,
      );
    }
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
    // Among whole numbers, "1,200" is a thousand and more. Beside "2,5" it could be either.
    if (mark === "both" && point !== comma && Number.isFinite(point + comma)) {
      throw fault(`the answer "${answer}" could be ${point} or ${comma}. Set the decimal option.`, row);
    }
    const value = takesCommas && Number.isFinite(comma) ? comma : parseNumber(answer);
    if (value !== undefined && Math.abs(value) <= Number.MAX_SAFE_INTEGER)
      return { kind: "number", answer: value };
    for (const labels of LABEL_PAIRS) {
      const label = labels.find((word) => word.toLowerCase() === answer.toLowerCase());
      if (label) return { kind: "label", labels, answer: label };
    }
    return {
      kind: "text",
      answer,
      ...(!decimal && /^-?\d+,\d+$/.test(answer) && { alternatives: [String(comma)] }),
    };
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
