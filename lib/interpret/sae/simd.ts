/**
 * Two vector loops in WebAssembly, assembled here from named instructions. They carry the sparse half of
 * training, for which ONNX Runtime has no operator and plain JavaScript is several times slower.
 * Encodings: https://webassembly.github.io/spec/core/binary/
 */

type Code = number | Code[];

const [I32, F32, V128, END] = [0x7f, 0x7d, 0x7b, 0x0b];
const get = (local: number): Code => [0x20, local];
const set = (local: number): Code => [0x21, local];
const i32 = { const: (small: number): Code => [0x41, small], lessThan: 0x49, add: 0x6a, sub: 0x6b };
const f32 = { add: 0x92 };
const f32x4 = {
  splat: [0xfd, 0x13],
  lane: (lane: number): Code => [0xfd, 0x1f, lane],
  add: [0xfd, 0xe4, 0x01],
  mul: [0xfd, 0xe6, 0x01],
};
const [BLOCK, LOOP, REPEAT, LEAVE_IF] = [
  [0x02, 0x40],
  [0x03, 0x40],
  [0x0c, 0],
  [0x0d, 1],
];

/** v128.load and v128.store; then load32_zero and store32_lane for the numbers left over. */
const STRIDES = [
  { bytes: 16, load: [0xfd, 0x00, 2, 0], store: [0xfd, 0x0b, 2, 0] },
  { bytes: 4, load: [0xfd, 0x5c, 2, 0], store: [0xfd, 0x5a, 2, 0, 0] },
];

/** Both functions begin with these parameters: two addresses and a length in bytes. */
const [A, B, BYTES] = [0, 1, 2];

function alongVectors(body: (load: Code, store: Code) => Code): Code {
  return STRIDES.map(({ bytes, load, store }) => {
    const step = (local: number, op: number) => [get(local), i32.const(bytes), op, set(local)];
    const leaveIfDone = [get(BYTES), i32.const(bytes), i32.lessThan, LEAVE_IF];
    const advance = [step(A, i32.add), step(B, i32.add), step(BYTES, i32.sub)];
    return [BLOCK, LOOP, leaveIfDone, body(load, store), advance, REPEAT, END, END];
  });
}

const flatten = (code: Code): number[] => (typeof code === "number" ? [code] : code.flatMap(flatten));
const leb128 = (value: number): Code => (value < 128 ? value : [(value & 127) | 128, leb128(value >> 7)]);
const list = (...items: Code[]): Code => [leb128(items.length), items];
const sized = (code: Code): Code => list(...flatten(code));
const name = (text: string): Code => list(...Buffer.from(text));

/** `dot(a, b, bytes)` returns a · b. */
function dot(): Code {
  const SUM = 3;
  const loops = alongVectors((load) => [
    get(A),
    load,
    get(B),
    load,
    f32x4.mul,
    get(SUM),
    f32x4.add,
    set(SUM),
  ]);
  const lanes = [0, 1, 2, 3].map((lane) => [get(SUM), f32x4.lane(lane)]);
  return [list([1, V128]), loops, lanes, f32.add, f32.add, f32.add, END];
}

/** `mix(a, b, bytes, p, q)` sets a to p × a + q × b. */
function mix(): Code {
  const [P, Q] = [3, 4];
  const loops = alongVectors((load, store) => {
    const times = (vector: number, factor: number) => [
      get(vector),
      load,
      get(factor),
      f32x4.splat,
      f32x4.mul,
    ];
    return [get(A), times(A, P), times(B, Q), f32x4.add, store];
  });
  return [list(), loops, END];
}

/** A module that exports `dot`, `mix` and a `memory` of the given number of 64 KiB pages. */
export function simdModule(pages: number): Uint8Array {
  const section = (id: number, ...entries: Code[]): Code => [id, sized(list(...entries))];
  const header = [0x00, ...Buffer.from("asm"), 1, 0, 0, 0];
  const types = section(
    1,
    [0x60, list(I32, I32, I32), list(F32)],
    [0x60, list(I32, I32, I32, F32, F32), list()],
  );
  const functions = section(3, 0, 1);
  const memories = section(5, [0x00, leb128(pages)]);
  const exported = section(7, [name("dot"), 0, 0], [name("mix"), 0, 1], [name("memory"), 2, 0]);
  const bodies = section(10, sized(dot()), sized(mix()));
  return Uint8Array.from(flatten([header, types, functions, memories, exported, bodies]));
}
