import { type OrtTensor, tensor } from "../../onnx/runtime";
import { type Architecture, attentionBlocks } from "../families/architecture";
import { cacheInput, PAGE_TOKENS } from "../graph/attention";

/** Where keys and values are kept between steps. A slot is `page × PAGE_TOKENS` plus a place in the page. */
export interface Cache {
  /** The graph's cache inputs, by name. */
  readonly inputs: Record<string, OrtTensor>;
  /**
   * Stores the graph's `new_cache`, which starts at the `firstBlock`th block with attention, with token i in `slots[i]`. What a
   * page's last user left is overwritten: a masked key weighs nothing, but nothing times NaN is still NaN.
   */
  write(fresh: OrtTensor, firstBlock: number, slots: Int32Array): Promise<void> | void;
  close(): Promise<void> | void;
}

/** The bytes that one page takes, over all blocks. */
export function pageBytes(model: Architecture): number {
  const { kvHeads, headWidth } = model;
  return (
    attentionBlocks(model).length * 2 * kvHeads * PAGE_TOKENS * headWidth * Float32Array.BYTES_PER_ELEMENT
  );
}

/** The row of a block's cache, seen as [rows, headWidth], for keys (half 0) or values (half 1). */
export function cacheRow(slot: number, half: number, kvHead: number, kvHeads: number): number {
  const page = Math.floor(slot / PAGE_TOKENS);
  return ((page * 2 + half) * kvHeads + kvHead) * PAGE_TOKENS + (slot % PAGE_TOKENS);
}

/** A cache in main memory, which the graph reads in place. Pages take memory only once written. */
export function cpuCache(model: Architecture, pages: number): Cache {
  const { kvHeads, headWidth } = model;
  const pageSize = 2 * kvHeads * PAGE_TOKENS * headWidth;
  const blocks = attentionBlocks(model).map(() => new Float32Array(pages * pageSize));
  const shape = [pages * 2 * kvHeads, PAGE_TOKENS, headWidth];
  return {
    inputs: Object.fromEntries(blocks.map((data, block) => [cacheInput(block), tensor(data, shape)])),
    write(fresh, firstBlock, slots) {
      const source = fresh.data as Float32Array;
      for (let part = 0, read = 0; read < source.length; part++) {
        const target = blocks[firstBlock + (part >> 1)];
        const half = part & 1;
        for (const slot of slots) {
          if (!half && slot % PAGE_TOKENS === 0) {
            const start = (slot / PAGE_TOKENS) * pageSize;
            target.fill(0, start, start + pageSize);
          }
          for (let kvHead = 0; kvHead < kvHeads; kvHead++, read += headWidth) {
            target.set(
              source.subarray(read, read + headWidth),
              cacheRow(slot, half, kvHead, kvHeads) * headWidth,
            );
          }
        }
      }
    },
    close() {},
  };
}
