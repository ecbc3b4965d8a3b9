import { createRequire } from "node:module";
import { join } from "node:path";
import { show } from "../../dist/view/index.js";

const require = createRequire(import.meta.url);

/** The outputs that `show` hands to a kernel, which tslab's module is made to pose as. */
export function inCell(value, options) {
  const path = join("posing", "tslab", "dist", "jupyter.js");
  const outputs = [];
  require.cache[path] = { exports: { lastWriteDisplayData: ({ data }) => outputs.push(data) } };
  try {
    show(value, options);
  } finally {
    delete require.cache[path];
  }
  return outputs;
}
