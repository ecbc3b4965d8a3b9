// Copies onnxruntime-node into vendor/ort/, for the packed package. As a dependency it would run an install
// script that downloads CUDA libraries from NuGet, and fails the whole install where that cannot be reached.
import { constants, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./tools.mjs";

const source = join(root, "node_modules", "onnxruntime-node");
const target = join(root, "vendor", "ort");
const noticeFile = join(target, "LICENSE");
const { version } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));

// The package has no licence file. Its terms are the MIT licence, as ours are.
const ours = readFileSync(join(root, "LICENSE"), "utf8");
const notice = `The dist/ and bin/ folders of onnxruntime-node ${version}, from https://github.com/microsoft/onnxruntime.
ThirdPartyNotices.txt in that repository covers the libraries inside its binaries.

MIT License

Copyright (c) Microsoft Corporation

${ours.slice(ours.indexOf("Permission is hereby granted"))}`;

/** Leaves out source maps, and the CUDA libraries that the install script may have added. */
const isShipped = (path) => !/\.map$|onnxruntime_providers_\w+\.so$/.test(path);

if (!existsSync(noticeFile) || readFileSync(noticeFile, "utf8") !== notice) {
  rmSync(target, { recursive: true, force: true });
  for (const folder of ["dist", "bin"]) {
    const options = { recursive: true, mode: constants.COPYFILE_FICLONE, filter: isShipped };
    cpSync(join(source, folder), join(target, folder), options);
  }
  // Written last: it says that the whole copy is there.
  writeFileSync(noticeFile, notice);
}
