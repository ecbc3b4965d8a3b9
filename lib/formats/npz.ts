/** NumPy's .npz, a ZIP of .npy files: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html */
import { checkPiece, Cursor } from "./binary-file";
import { BYTES_PER_VALUE, rowMajor, sizeOf, type TensorFile, widen } from "./tensor";
import { ZipFile } from "./zip";

const TYPES = new Map(Object.entries({ "<f8": "F64", "<f4": "F32", "<f2": "F16" }));
/** The header of a plain array takes 128 bytes. */
const MAX_HEADER_BYTES = 4096;

function readHeader(zip: ZipFile, name: string, start: Buffer = Buffer.alloc(0)) {
  const member = `${name}.npy`;
  const broken = () => zip.damaged(`${member} has no sound header`);
  const cursor = new Cursor(start.subarray(0, MAX_HEADER_BYTES), broken);
  if (cursor.take(6).toString("latin1") !== "\x93NUMPY") throw broken();
  const [version] = cursor.take(2);
  if (version < 1 || version > 3) throw zip.damaged(`${member} has format version ${version}, not 1 to 3`);
  const text = cursor.take(cursor.uint(version === 1 ? 2 : 4)).toString("latin1");
  const [descr, order, axes] = [
    /'descr': *'([^']*)'/,
    /'fortran_order': *(True|False)/,
    /'shape': *\(([\d, ]*)\)/,
  ].map((field) => field.exec(text)?.[1]);
  if (!descr || !order || axes === undefined) throw broken();

  const dtype = TYPES.get(descr);
  if (!dtype) throw zip.damaged(`${name} has type ${descr}; only little-endian floats can be read`);
  const shape = axes.match(/\d+/g)?.map(Number) ?? [];
  const bytes = zip.size(member) - cursor.at;
  if (shape.length > 2) throw zip.damaged(`${name} has ${shape.length} axes; only two can be read`);
  if (bytes !== sizeOf(shape) * BYTES_PER_VALUE.get(dtype)!) {
    throw zip.damaged(`${name} has ${bytes} bytes, which does not fit its shape [${shape}]`);
  }
  const strides = shape.length < 2 ? [1] : order === "True" ? [1, shape[0]] : [shape[1], 1];
  return { member, dtype, shape, strides, dataStart: cursor.at };
}

/** Opens the vectors and matrices that `numpy.savez` or `savez_compressed` wrote. Pickled arrays are refused. */
export async function openNpz(path: string): Promise<TensorFile> {
  const zip = await ZipFile.open(path, "an .npz file");
  const starts = new Map<string, Buffer>();
  try {
    for (const member of zip.names.filter((name) => name.endsWith(".npy"))) {
      starts.set(member.slice(0, -4), await zip.start(member, MAX_HEADER_BYTES));
    }
  } catch (error) {
    zip.close();
    throw error;
  }
  return {
    path,
    names: [...starts.keys()],
    shape: (name) => readHeader(zip, name, starts.get(name)).shape,
    async read(name) {
      const { member, dtype, shape, strides, dataStart } = readHeader(zip, name, starts.get(name));
      checkPiece(`${name} in ${path}`, 4 * sizeOf(shape));
      return {
        shape,
        data: rowMajor(widen((await zip.read(member)).subarray(dataStart), dtype), shape, strides),
      };
    },
    close: () => zip.close(),
  };
}
