import { onnx } from "onnx-proto";

const { DataType } = onnx.TensorProto;
const { AttributeType } = onnx.AttributeProto;

const TYPES = {
  f32: DataType.FLOAT,
  f16: DataType.FLOAT16,
  i8: DataType.INT8,
  u8: DataType.UINT8,
  i32: DataType.INT32,
  i64: DataType.INT64,
  bool: DataType.BOOL,
};
export type ElementType = keyof typeof TYPES;
export type Values = Float32Array | Int8Array | Uint8Array | Int32Array | BigInt64Array;

/** A plain number is an integer; write `{ float: x }` for a real one and `{ type }` for an element type. */
export type Attribute = number | number[] | string | { float: number } | { type: ElementType } | Graph;

/** Where a constant's bytes lie, in a file beside the graph. */
export interface ExternalData {
  location: string;
  offset: number;
  length: number;
}

export function typeOf(values: Values): ElementType {
  if (values instanceof Float32Array) return "f32";
  if (values instanceof Int8Array) return "i8";
  if (values instanceof Uint8Array) return "u8";
  return values instanceof Int32Array ? "i32" : "i64";
}

function attribute(name: string, value: Attribute): onnx.IAttributeProto {
  if (typeof value === "number") return { name, type: AttributeType.INT, i: value };
  if (typeof value === "string") return { name, type: AttributeType.STRING, s: Buffer.from(value) };
  if (Array.isArray(value)) return { name, type: AttributeType.INTS, ints: value };
  if (value instanceof Graph) return { name, type: AttributeType.GRAPH, g: value.proto };
  if ("type" in value) return { name, type: AttributeType.INT, i: TYPES[value.type] };
  return { name, type: AttributeType.FLOAT, f: value.float };
}

function rename(graph: onnx.IGraphProto, from: string, to: string): void {
  const swap = (names?: string[] | null) => names?.map((name) => (name === from ? to : name));
  for (const node of graph.node ?? []) {
    Object.assign(node, { input: swap(node.input), output: swap(node.output) });
    for (const { g } of node.attribute ?? []) if (g) rename(g, from, to);
  }
}

/** Builds an ONNX graph (opset 21). Values are passed around by name; "" leaves an optional input out. */
export class Graph {
  readonly proto = new onnx.GraphProto();
  private readonly renamed = new Map<string, string>();

  private readonly root: Graph;
  /** The root's, since names must be unique across nested graphs. */
  private names = 0;

  constructor(parent?: Graph) {
    this.root = parent?.root ?? this;
    this.proto.name = this.fresh();
  }

  /** Declares an input. A string in `shape` names an axis whose length varies. */
  input(name: string, type: ElementType, shape?: (number | string)[]): string {
    const dim = shape?.map((axis) => (typeof axis === "string" ? { dimParam: axis } : { dimValue: axis }));
    this.proto.input.push({ name, type: { tensorType: { elemType: TYPES[type], shape: dim && { dim } } } });
    return name;
  }

  /** Makes `value` an output called `name`. */
  output(name: string, value: string, type: ElementType = "f32"): void {
    const current = this.renamed.get(value) ?? value;
    const isOwn = this.proto.node.some((node) => node.output?.includes(current));
    // Giving the value itself the output's name saves a copy on every run.
    if (isOwn && !this.renamed.has(value)) {
      rename(this.proto, value, name);
      this.renamed.set(value, name);
    } else {
      this.proto.node.push({ opType: "Identity", input: [current], output: [name] });
    }
    this.proto.output.push({ name, type: { tensorType: { elemType: TYPES[type] } } });
  }

  /** A constant stored inside the graph. */
  constant(values: Values, shape: readonly number[] = [values.length]): string {
    const rawData = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    const name = this.fresh();
    this.proto.initializer.push({ name, dataType: TYPES[typeOf(values)], dims: [...shape], rawData });
    return name;
  }

  /**
   * A constant stored in a file beside the graph. It goes into the outermost graph: only there does ONNX Runtime
   * let go of the file's pages once it has repacked them.
   */
  external(data: ExternalData, type: ElementType, shape: readonly number[]): string {
    const name = this.fresh();
    this.root.proto.initializer.push({
      name,
      dataType: TYPES[type],
      dims: [...shape],
      dataLocation: onnx.TensorProto.DataLocation.EXTERNAL,
      externalData: Object.entries(data).map(([key, value]) => ({ key, value: String(value) })),
    });
    return name;
  }

  scalar(value: number): string {
    return this.constant(Float32Array.of(value), []);
  }

  /** A list of 64-bit integers, as operators take for shapes and axes. */
  ints(...values: number[]): string {
    return this.constant(BigInt64Array.from(values, BigInt));
  }

  /** Adds an operator with one output. Write `com.microsoft.Name` for one of ONNX Runtime's own. */
  op(type: string, inputs: string[], attributes: Record<string, Attribute> = {}): string {
    return this.ops(type, inputs, 1, attributes)[0];
  }

  /** Adds an operator with several outputs. */
  ops(type: string, inputs: string[], outputs: number, attributes: Record<string, Attribute> = {}): string[] {
    const dot = type.lastIndexOf(".");
    const output = Array.from({ length: outputs }, () => this.fresh());
    this.proto.node.push({
      opType: type.slice(dot + 1),
      domain: type.slice(0, Math.max(dot, 0)),
      input: inputs.map((input) => this.renamed.get(input) ?? input),
      output: [...output],
      attribute: Object.entries(attributes).map(([name, value]) => attribute(name, value)),
    });
    return output;
  }

  reshape(value: string, ...shape: number[]): string {
    return this.op("Reshape", [value, this.ints(...shape)]);
  }

  /** Runs one of two branches, each of which returns the same number of f32 values. */
  choose(condition: string, then: (g: Graph) => string[], otherwise: (g: Graph) => string[]): string[] {
    const [then_branch, else_branch] = [then, otherwise].map((build) => {
      const branch = new Graph(this);
      for (const value of build(branch)) branch.output(this.fresh(), value);
      return branch;
    });
    return this.ops("If", [condition], then_branch.proto.output.length, { then_branch, else_branch });
  }

  /**
   * Runs `body` on each slice of the inputs' first axis, and stacks each of its f32 results. Any f32 `state`
   * comes before the slices and before the results, and passes from one run to the next.
   */
  scan(
    inputs: Record<string, ElementType>,
    body: (g: Graph, values: string[]) => string[],
    { state = [], backwards = false }: { state?: string[]; backwards?: boolean } = {},
  ): string[] {
    const inner = new Graph(this);
    const [names, types] = [Object.keys(inputs), Object.values(inputs)];
    const values = [...state.map(() => "f32" as const), ...types].map((type) =>
      inner.input(this.fresh(), type),
    );
    const results = body(inner, values);
    for (const value of results) inner.output(this.fresh(), value);
    return this.ops("Scan", [...state, ...names], results.length, {
      body: inner,
      num_scan_inputs: names.length,
      scan_input_directions: names.map(() => Number(backwards)),
      scan_output_directions: results.slice(state.length).map(() => Number(backwards)),
    });
  }

  /** The bytes of the `.onnx` file. */
  encode(): Uint8Array {
    const opsetImport = [
      { domain: "", version: 21 },
      { domain: "com.microsoft", version: 1 },
    ];
    return onnx.ModelProto.encode({ irVersion: 10, opsetImport, graph: this.proto }).finish();
  }

  private fresh(): string {
    return `v${this.root.names++}`;
  }
}
