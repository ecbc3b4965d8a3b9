import { grade, pythonRefusal } from "../../dist/tasks/index.js";

/** The `skip` option of a test that reads public sets. */
export const skipWithoutData =
  !process.env.AFFECT_LAB_DATA && "AFFECT_LAB_DATA does not name the public sets";

/** The grade of a reply that is one block of code. */
export const gradeCode = (item, code, options) => grade(item, `\`\`\`\n${code}\n\`\`\``, options);

/** The item's function with nothing in it. */
export const emptySolution = ({ language, entry }) =>
  language === "python" ? `def ${entry}(*args):\n    pass` : `function ${entry}() {}`;

/** The sets of code, with the faults that they have as published. The comment on `listSets` explains each. */
export const CODE_SETS = {
  humaneval: { size: 164, python: true, broken: [] },
  mbpp: { size: 427, python: true, broken: [] },
  "humaneval-x-js": {
    size: 164,
    broken: ["humaneval-x-js/112 reference is wrong", "humaneval-x-js/155 reference is wrong"],
  },
  mbjsp: {
    size: 966,
    broken: [94, 174, 237, 585, 653, 679, 795, 844, 939].map((n) => `mbjsp/${n} reference is wrong`),
  },
};

/** The `skip` option of a test that runs a set's code. */
export const skipCodeSet = async (name) => skipWithoutData || (CODE_SETS[name].python && pythonRefusal());

/** Where a reference fails its hidden or visible tests, or an empty function is not graded wrong. */
export async function codeFaults(items) {
  // Generous, so that a busy machine does not fail a slow reference.
  const timeMs = 120_000;
  const faultsOf = async (item) => {
    const faults = [];
    for (const tests of item.reference ? ["hidden", "visible"] : []) {
      const { verdict } = await gradeCode(item, item.reference, { tests, timeMs });
      if (verdict !== "correct" && !faults.length) faults.push(`${item.id} reference is ${verdict}`);
    }
    const { verdict } = await gradeCode(item, emptySolution(item), { timeMs });
    return verdict === "wrong" ? faults : [...faults, `${item.id} empty is ${verdict}`];
  };
  return (await Promise.all(items.map(faultsOf))).flat();
}
