/** What `torch.save` writes since PyTorch 1.6: a ZIP of one pickle, and the raw storages that it points into. */
import { checkPiece } from "./binary-file";
import { Call, Name, readPickle, Reference } from "./pickle";
import { BYTES_PER_VALUE, rowMajor, sizeOf, type TensorFile, widen } from "./tensor";
import { ZipFile } from "./zip";

const [TENSOR, PARAMETER] = ["torch._utils._rebuild_tensor_v2", "torch._utils._rebuild_parameter"];
const STORAGE = /^torch\.(\w+)Storage$/;
const TYPES = new Map(Object.entries({ Double: "F64", Float: "F32", Half: "F16", BFloat16: "BF16" }));
/** A tensor takes about 100 bytes of it. */
const MAX_PICKLE_BYTES = 4_000_000;

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isCounts = (value: unknown): value is number[] => Array.isArray(value) && value.every(isCount);

async function readIndex(zip: ZipFile): Promise<{ root: string; entries: Map<unknown, unknown> }> {
  const pickle = zip.names.find((name) => /^[^/]*\/data\.pkl$/.test(name));
  if (!pickle) throw zip.damaged("it has no data.pkl");
  const root = pickle.slice(0, -"data.pkl".length);
  if (zip.size(pickle) > MAX_PICKLE_BYTES) throw zip.damaged(`its pickle is ${zip.size(pickle)} bytes long`);
  if (
    zip.names.includes(`${root}byteorder`) &&
    String(await zip.start(`${root}byteorder`, 64)) !== "little"
  ) {
    throw zip.damaged("its numbers are not little-endian");
  }
  const expected = (name: string) => name === TENSOR || name === PARAMETER || STORAGE.test(name);
  const entries = readPickle(await zip.read(pickle), expected, (why) => zip.damaged(why));
  if (!(entries instanceof Map)) throw zip.damaged("it does not hold a dictionary of tensors");
  return { root, entries };
}

/** Where a tensor's values lie. It may be a view, such as the transpose of a part of its storage. */
function viewOf(zip: ZipFile, root: string, name: string, entry: unknown) {
  const call = entry instanceof Call && entry.name === PARAMETER ? entry.args[0] : entry;
  if (!(call instanceof Call && call.name === TENSOR)) throw zip.damaged(`it has no tensor named ${name}`);
  const [storage, offset, shape, strides] = call.args;
  const [, type, key] = storage instanceof Reference && Array.isArray(storage.id) ? storage.id : [];
  const isSound = isCount(offset) && isCounts(shape) && isCounts(strides) && shape.length === strides.length;
  if (!(isSound && type instanceof Name && typeof key === "string")) {
    throw zip.damaged(`the entry for ${name} is malformed`);
  }
  const dtype = TYPES.get(STORAGE.exec(type.name)?.[1] ?? "");
  if (!dtype) throw zip.damaged(`${name} is kept in a ${type.name}; only floats can be read`);
  if (shape.length > 2) throw zip.damaged(`${name} has ${shape.length} axes; only two can be read`);

  const member = `${root}data/${key}`;
  const stored = zip.size(member) / BYTES_PER_VALUE.get(dtype)!;
  const last = shape.reduce((sum, length, axis) => sum + (length - 1) * strides[axis], offset);
  // A stride of 0 would let a few bytes stand for a tensor of any size.
  if (!Number.isInteger(stored) || sizeOf(shape) > stored || (sizeOf(shape) > 0 && last >= stored)) {
    throw zip.damaged(`${name} has shape [${shape}], which does not fit its storage of ${stored} values`);
  }
  return { member, dtype, stored, offset, shape, strides };
}

/** Opens a dictionary of vectors and matrices, such as a `state_dict`. The file is only ever read as data. */
export async function openTorch(path: string): Promise<TensorFile> {
  const zip = await ZipFile.open(path, "a file of PyTorch 1.6 or later");
  try {
    const { root, entries } = await readIndex(zip);
    const view = (name: string) => viewOf(zip, root, name, entries.get(name));
    return {
      path,
      names: [...entries].flatMap(([key, entry]) =>
        typeof key === "string" && entry instanceof Call ? key : [],
      ),
      shape: (name) => view(name).shape,
      async read(name) {
        const { member, dtype, stored, offset, shape, strides } = view(name);
        checkPiece(`${name} in ${path}`, 4 * stored);
        return {
          shape,
          data: rowMajor(widen(await zip.read(member), dtype).subarray(offset), shape, strides),
        };
      },
      close: () => zip.close(),
    };
  } catch (error) {
    zip.close();
    throw error;
  }
}
