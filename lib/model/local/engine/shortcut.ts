import { STAGES_PER_BLOCK } from "../stages";
import type { Edit, Job } from "./protocol";

/** The tokens `from` here on need not run the stages before `cut`. */
export interface Shortcut {
  cut: number;
  from: number;
}

/**
 * If a patch replaces the whole stream before a block, at every token from some position to the job's last,
 * then nothing uses what earlier blocks make of those tokens. That halves the work of a patching sweep.
 */
export function shortcutOf({ ids, edits, reads, head }: Job): Shortcut | undefined {
  if (head?.kind === "generate") return undefined;
  const allows = ({ kind, site: { cut, part }, columns, to }: Edit, index: number): boolean =>
    kind === "patch" &&
    part === "stream" &&
    cut % STAGES_PER_BLOCK === 0 &&
    !columns &&
    to >= ids.length &&
    reads.every(({ site }) => site.cut > cut || (site.cut === cut && site.part === "stream")) &&
    // A relative addition takes its length from the stream as it was before the patch.
    !edits.slice(index).some((later) => later.kind === "add-relative" && later.site.cut === cut);
  const [best] = edits.filter(allows).sort((a, b) => b.site.cut - a.site.cut || a.from - b.from);
  return best?.site.cut ? { cut: best.site.cut, from: best.from } : undefined;
}
