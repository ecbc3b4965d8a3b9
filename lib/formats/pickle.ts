/**
 * Python's pickle format (see its `pickletools` module), read as data. Where Python would import a name or
 * call one, this reader only writes down that the file asks for it, so nothing in a file can ever run.
 */
import { Cursor } from "./binary-file";

/** A name that Python would import, such as `torch.FloatStorage`. */
export class Name {
  constructor(readonly name: string) {}
}

/** A call that Python would make. */
export class Call {
  constructor(
    readonly name: string,
    readonly args: unknown[],
  ) {}
}

/** A reference to data outside the pickle. */
export class Reference {
  constructor(readonly id: unknown) {}
}

/** The opcodes of protocols 2 to 5 that plain data needs. */
// prettier-ignore
const OP = {
  PROTO: 0x80, FRAME: 0x95, STOP: 0x2e, MARK: 0x28, NONE: 0x4e, NEWTRUE: 0x88, NEWFALSE: 0x89,
  BININT: 0x4a, BININT1: 0x4b, BININT2: 0x4d, LONG1: 0x8a, BINFLOAT: 0x47,
  BINUNICODE: 0x58, SHORT_BINUNICODE: 0x8c,
  EMPTY_TUPLE: 0x29, TUPLE: 0x74, TUPLE1: 0x85, TUPLE2: 0x86, TUPLE3: 0x87,
  EMPTY_LIST: 0x5d, APPEND: 0x61, APPENDS: 0x65, EMPTY_DICT: 0x7d, SETITEM: 0x73, SETITEMS: 0x75,
  BINPUT: 0x71, LONG_BINPUT: 0x72, MEMOIZE: 0x94, BINGET: 0x68, LONG_BINGET: 0x6a,
  GLOBAL: 0x63, STACK_GLOBAL: 0x93, REDUCE: 0x52, BUILD: 0x62, BINPERSID: 0x51,
};
const ORDERED_DICT = "collections.OrderedDict";

/** Tuples and lists become arrays, and dictionaries maps. A name that is not `expected` is refused. */
export function readPickle(
  bytes: Buffer,
  expected: (name: string) => boolean,
  damaged: (why: string) => Error,
): unknown {
  const broken = () => damaged("its pickle is damaged or cut short");
  const cursor = new Cursor(bytes, broken);
  const stack: unknown[] = [];
  const marks: number[] = [];
  const memo = new Map<number, unknown>();

  function pop(count: number): unknown[] {
    if (!(count >= 0 && count <= stack.length)) throw broken();
    return stack.splice(stack.length - count);
  }
  const popToMark = () => pop(stack.length - (marks.pop() ?? NaN));
  const line = () =>
    cursor
      .take(Math.max(0, bytes.indexOf(10, cursor.at) + 1 - cursor.at))
      .toString()
      .trim();

  function nameOf(parts: unknown[]): Name {
    if (!parts.every((part) => typeof part === "string" && part)) throw broken();
    const name = parts.join(".");
    if (name === ORDERED_DICT || expected(name)) return new Name(name);
    throw damaged(`it asks for ${name.slice(0, 100)}, which is not tensor data. Nothing in it was run.`);
  }
  function callOf([callee, args]: unknown[]): unknown {
    if (!(callee instanceof Name && Array.isArray(args))) throw broken();
    return callee.name === ORDERED_DICT ? new Map() : new Call(callee.name, args);
  }
  function append(items: unknown[]): void {
    const list = stack.at(-1);
    if (!Array.isArray(list)) throw broken();
    for (const item of items) list.push(item);
  }
  function setItems(items: unknown[]): void {
    const map = stack.at(-1);
    if (!(map instanceof Map) || items.length % 2) throw broken();
    for (let i = 0; i < items.length; i += 2) map.set(items[i], items[i + 1]);
  }
  function recall(key: number): unknown {
    if (!memo.has(key)) throw broken();
    return memo.get(key);
  }
  function long(digits: Buffer): number {
    const value = digits.reduceRight((sum, digit) => (sum << 8n) | BigInt(digit), 0n);
    return Number(BigInt.asIntN(8 * digits.length, value));
  }

  /** The opcodes that put one value on the stack. */
  const makers: Record<number, () => unknown> = {
    [OP.NONE]: () => null,
    [OP.NEWTRUE]: () => true,
    [OP.NEWFALSE]: () => false,
    [OP.BININT]: () => cursor.take(4).readInt32LE(),
    [OP.BININT1]: () => cursor.uint(1),
    [OP.BININT2]: () => cursor.uint(2),
    [OP.LONG1]: () => long(cursor.take(cursor.uint(1))),
    [OP.BINFLOAT]: () => cursor.take(8).readDoubleBE(),
    [OP.BINUNICODE]: () => cursor.text(4),
    [OP.SHORT_BINUNICODE]: () => cursor.text(1),
    [OP.EMPTY_TUPLE]: () => [],
    [OP.TUPLE]: popToMark,
    [OP.TUPLE1]: () => pop(1),
    [OP.TUPLE2]: () => pop(2),
    [OP.TUPLE3]: () => pop(3),
    [OP.EMPTY_LIST]: () => [],
    [OP.EMPTY_DICT]: () => new Map(),
    [OP.BINGET]: () => recall(cursor.uint(1)),
    [OP.LONG_BINGET]: () => recall(cursor.uint(4)),
    [OP.GLOBAL]: () => nameOf([line(), line()]),
    [OP.STACK_GLOBAL]: () => nameOf(pop(2)),
    [OP.REDUCE]: () => callOf(pop(2)),
    [OP.BINPERSID]: () => new Reference(pop(1)[0]),
  };
  const others: Record<number, () => unknown> = {
    [OP.PROTO]: () => cursor.take(1),
    [OP.FRAME]: () => cursor.take(8),
    [OP.MARK]: () => marks.push(stack.length),
    [OP.APPEND]: () => append(pop(1)),
    [OP.APPENDS]: () => append(popToMark()),
    [OP.SETITEM]: () => setItems(pop(2)),
    [OP.SETITEMS]: () => setItems(popToMark()),
    [OP.BINPUT]: () => memo.set(cursor.uint(1), stack.at(-1)),
    [OP.LONG_BINPUT]: () => memo.set(cursor.uint(4), stack.at(-1)),
    [OP.MEMOIZE]: () => memo.set(memo.size, stack.at(-1)),
    // Sets an object's attributes. A state_dict has only its modules' version numbers there.
    [OP.BUILD]: () => pop(1),
  };

  for (let op = cursor.uint(1); op !== OP.STOP; op = cursor.uint(1)) {
    if (op in makers) stack.push(makers[op]());
    else if (op in others) others[op]();
    else throw damaged(`its pickle has the opcode 0x${op.toString(16)}, which tensor data does not need`);
  }
  return pop(1)[0];
}
