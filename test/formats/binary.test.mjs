import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";
import { readGguf } from "../../dist/formats/gguf.js";
import { openNpz } from "../../dist/formats/npz.js";
import { readPickle } from "../../dist/formats/pickle.js";
import { readSafetensors, SafetensorsFile } from "../../dist/formats/safetensors.js";
import { transpose } from "../../dist/formats/tensor.js";
import { openTorch } from "../../dist/formats/torch.js";
import { ZipFile } from "../../dist/formats/zip.js";
import { seededRandom } from "../../dist/stats/random.js";
import { imported } from "../helpers/imports.mjs";
import { scratchFolder } from "../helpers/loopback.mjs";

const ROUNDS = Number(process.env.AFFECT_LAB_FUZZ_ROUNDS ?? 600);
const TORCH = "SAE-Res-Qwen3-8B-Base-W64K-L0_3/layer1.sae.pt";
const scope = (site) => `gemma-scope-2b-pt-${site}/layer_1/width_16k/average_l0_3/params.npz`;

/** Opens a file, reads every tensor, and checks that each fills its shape. */
const readAll = (open) => async (path) => {
  const file = await open(path);
  try {
    for (const name of file.names) {
      const { shape, data } = await file.read(name);
      assert.equal(
        data.length,
        shape.reduce((a, b) => a * b, 1),
      );
    }
  } finally {
    file.close();
  }
};

/** A ZIP of the members, with checksums of 0, so that damage gets past the container to what it holds. */
function zipOf(members, { deflate, size } = {}) {
  const [parts, directory] = [[], []];
  let offset = 0;
  for (const [name, bytes] of Object.entries(members)) {
    const packed = deflate ? deflateRawSync(bytes) : bytes;
    const entry = Buffer.concat([Buffer.from("PK\x01\x02")], 46);
    entry.writeUInt16LE(deflate ? 8 : 0, 10);
    entry.writeUInt32LE(packed.length, 20);
    entry.writeUInt32LE(size ?? bytes.length, 24);
    entry.writeUInt16LE(name.length, 28);
    entry.writeUInt32LE(offset, 42);
    directory.push(entry, Buffer.from(name));
    parts.push(Buffer.concat([Buffer.from("PK\x03\x04")], 30), packed);
    offset += 30 + packed.length;
  }
  const end = Buffer.concat([Buffer.from("PK\x05\x06")], 22);
  end.writeUInt16LE(Object.keys(members).length, 10);
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(offset, 16);
  return Buffer.concat([...parts, ...directory, end]);
}

/** A file's bytes; or those of one member of it, with a way to put them back. */
async function seedFile(name, suffix) {
  if (!suffix) return { bytes: readFileSync(imported(name)), pack: (bytes) => bytes };
  const zip = await ZipFile.open(imported(name), "a ZIP");
  const members = {};
  for (const member of zip.names) members[member] = await zip.read(member);
  zip.close();
  const member = Object.keys(members).find((member) => member.endsWith(suffix));
  return { bytes: members[member], pack: (bytes) => zipOf({ ...members, [member]: bytes }) };
}

function mutate(original, random) {
  const below = (limit) => Math.floor(random() * limit);
  let bytes = Buffer.from(original);
  for (let left = 1 + below(3); left > 0; left--) {
    const [at, from] = [below(bytes.length), below(bytes.length)];
    const insert = (part, replaced = 0) =>
      (bytes = Buffer.concat([bytes.subarray(0, at), part, bytes.subarray(at + replaced)]));
    [
      () => (bytes[at] ^= 1 << below(8)),
      () => (bytes[at] = below(256)),
      () => bytes.fill([0, 0x7f, 0xff, 0x39][below(4)], at, Math.min(bytes.length, at + 2 ** below(4))),
      () => insert(bytes.subarray(from, from + 8), 8),
      () => insert(bytes.subarray(from, from + below(16)), below(16)),
    ][below(5)]();
  }
  return bytes;
}

const openFiles = () => (process.platform === "linux" ? readdirSync("/proc/self/fd").length : 0);

for (const [title, read, name, member] of [
  ["safetensors", readAll((path) => new SafetensorsFile(path)), "new-jumprelu/sae_weights.safetensors"],
  ["npz with ZIP64", readAll(openNpz), scope("res")],
  ["compressed npz", readAll(openNpz), scope("mlp")],
  ["npy", readAll(openNpz), scope("res"), "W_dec.npy"],
  ["PyTorch's ZIP", readAll(openTorch), TORCH],
  ["PyTorch's pickle", readAll(openTorch), TORCH, "data.pkl"],
  ["GGUF", (path) => readGguf(path, "controlvector"), "../repeng.gguf"],
]) {
  test(`fuzzing ${title}: a damaged file is read or refused by name, and a cut one refused`, async (t) => {
    const path = join(scratchFolder(t), "fuzzed");
    const { bytes, pack } = await seedFile(name, member);
    const [random, opened] = [seededRandom("fuzz", title), openFiles()];
    async function isRefused(content, label) {
      writeFileSync(path, pack(content));
      try {
        await read(path);
        return false;
      } catch (error) {
        // Anything else, such as a RangeError, would be the reader stumbling.
        assert.ok(
          /^(Usage)?Error$/.test(error.name) && error.message.includes(path),
          `${label}: ${error.stack}`,
        );
        return true;
      }
    }
    assert.ok(!(await isRefused(bytes, "the original")));
    // Up to 64 bytes at the end of a GGUF file are padding.
    const last = bytes.length - (title === "GGUF" ? 64 : 1);
    for (let length = last; length >= 0; length -= Math.ceil(length / 20) || 1) {
      assert.ok(
        await isRefused(bytes.subarray(0, length), `${length} bytes`),
        `${length} bytes were accepted`,
      );
    }
    let refused = 0;
    for (let round = 0; round < ROUNDS; round++)
      refused += await isRefused(mutate(bytes, random), `round ${round}`);
    assert.ok(refused > ROUNDS / 5 && refused < ROUNDS, `${refused} were refused`);
    assert.equal(openFiles(), opened, "files were left open");
  });
}

test("every float type is widened, and other types are refused by name", async (t) => {
  const [torch, npz] = [await openTorch(imported("types.pt")), await openNpz(imported("types.npz"))];
  t.after(() => [torch, npz].forEach((file) => file.close()));
  const expected = { shape: [2, 3], data: Float32Array.of(0, 0.25, 0.5, 0.75, 1, 1.25) };
  for (const name of ["half", "brain", "double"]) assert.deepEqual(await torch.read(name), expected);
  for (const name of ["half", "double"]) assert.deepEqual(await npz.read(name), expected);
  await assert.rejects(torch.read("whole"), /torch\.IntStorage; only floats/);
  await assert.rejects(torch.read("repeated"), /\[1000000,1000000\], which does not fit its storage of 1 /);
  await assert.rejects(npz.read("pickled"), /has type \|O/);
  await assert.rejects(openTorch(imported("legacy.pt")), /PyTorch 1\.6 or later: it is not a ZIP/);
});

test("a pickle that asks for anything but tensor data is refused", async () => {
  await assert.rejects(openTorch(imported("code.pt")), /asks for __builtin__\.print.*Nothing in it was run/);
  const read = (text) => readPickle(Buffer.from(text, "latin1"), () => false, Error);
  assert.throws(() => read("\x80\x04\x8c\x04math\x8c\x04sqrt\x93."), /asks for math\.sqrt/);
  assert.throws(() => read("(imath\nsqrt\n."), /opcode 0x69/);
  assert.deepEqual([...read("}\x8c\x09__proto__K\x01s.")], [["__proto__", 1]]);
});

test("small files that claim much are refused before anything is allocated", async (t) => {
  const path = join(scratchFolder(t), "claim");
  const refused = (bytes, read, message) => {
    writeFileSync(path, bytes);
    return assert.rejects(async () => read(path), message);
  };
  const { bytes: array } = await seedFile(scope("res"), "b_dec.npy");
  const swollen = zipOf({ "a.npy": Buffer.concat([array], 5e6) }, { deflate: true, size: array.length });
  await refused(swollen, readAll(openNpz), /does not unpack to its 152 bytes/);
  await refused(
    zipOf({ "a/data.pkl": Buffer.alloc(5e6) }, { deflate: true }),
    openTorch,
    /pickle is 5000000 bytes/,
  );
  const flipped = Buffer.from(readFileSync(imported(scope("res"))));
  flipped[flipped.indexOf("NUMPY") + 140] ^= 1;
  await refused(flipped, readAll(openNpz), /does not match its checksum/);

  const entry = { dtype: "F32", shape: [1], data_offsets: [0, 4] };
  const header = Buffer.from(JSON.stringify({ a: entry, b: entry }));
  await refused(
    Buffer.concat([Buffer.of(header.length, 0, 0, 0, 0, 0, 0, 0), header, Buffer.alloc(4)]),
    readSafetensors,
    /overlap/,
  );
  await refused(Buffer.alloc(100, 1), readSafetensors, /header would be \d+ bytes/);
  await refused("version https://git-lfs.github.com/spec/v1\n", openNpz, /Git LFS pointer/);
  const gguf = readFileSync(imported("../ours.gguf"));
  const vectors = (path) => readGguf(path, "controlvector");
  const length = gguf.indexOf("direction.1") + 15;
  await refused(Buffer.from(gguf).fill(0x7f, length, length + 4), vectors, /vectors take over/);
  await refused(gguf.with(4, 4), vectors, /version 4/);
});

test("a transpose is right across the edges of its tiles", () => {
  const matrix = Float32Array.from({ length: 70 * 130 }, (_, i) => i);
  assert.deepEqual(
    transpose(matrix, 70, 130),
    matrix.map((_, i) => (i % 70) * 130 + Math.floor(i / 70)),
  );
});
