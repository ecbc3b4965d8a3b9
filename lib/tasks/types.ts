/** A titled passage that a question is asked over. */
export interface Passage {
  title: string;
  text: string;
  /** Whether the answer depends on it. Never shown to a model. */
  supporting: boolean;
}

interface Question {
  /** Unique within its task, and the same on every load: store this, not the text. */
  id: string;
  question: string;
  documents?: Passage[];
  /** Larger is harder. Comparable within one task only. */
  difficulty?: number;
}

export interface NumberItem extends Question {
  kind: "number";
  answer: number;
}

/** Multiple choice; the options are shown as (A), (B) and so on. */
export interface ChoiceItem extends Question {
  kind: "choice";
  options: string[];
  /** The letter of the right option. */
  answer: string;
}

/** The answer is one of a few words, such as Yes and No. */
export interface LabelItem extends Question {
  kind: "label";
  labels: string[];
  answer: string;
}

export interface TextItem extends Question {
  kind: "text";
  answer: string;
  /** Other ways to write the answer that count as correct. */
  alternatives?: string[];
  /** Every answer that could be meant, if known. A sentence that names one of them then counts as that one. */
  candidates?: string[];
}

export type Language = "javascript" | "python";

export interface CodeItem extends Question {
  kind: "code";
  language: Language;
  /** The name of the function to write. */
  entry: string;
  /** Imports and helpers that the question supplies. */
  setup?: string;
  /** The function's opening, if the question ends in one, so that a reply may give only the body. */
  opening?: string;
  /** Programs that throw on a fault. `visible` checks only what the question shows, and may be empty. */
  tests: { visible: string; hidden: string };
  /** A whole solution. Never shown to a model. */
  reference?: string;
}

/** One problem with its key, as plain data. */
export type Item = NumberItem | ChoiceItem | LabelItem | TextItem | CodeItem;

/** The mark for one reply, with the answer that was read from it. "invalid" means that it gave none. */
export interface Grade {
  /** "invalid" means that the reply gives no answer that can be read. It counts as not correct. */
  verdict: "correct" | "wrong" | "invalid";
  /** What was read, in a standard form: a number, a letter, a label, normalised text, or the code. */
  answer?: string;
  /** Why the reply is invalid, or how the code failed. */
  reason?: string;
}
