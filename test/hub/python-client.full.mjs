/** The cache is shared with the real huggingface_hub, both ways. AFFECT_LAB_PYTHON names a Python that has it. */
import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { openRepository } from "../../dist/model/hub/index.js";
import { COMMIT, FILES, mockHub } from "../helpers/mock-hub.mjs";

const python = process.env.AFFECT_LAB_PYTHON ?? "python3";
const skip =
  spawnSync(python, ["-c", "import huggingface_hub"]).status !== 0 && `${python} has no huggingface_hub`;

const FETCH = `
import json, sys, huggingface_hub as hub
paths = [hub.hf_hub_download("lab/tiny", name) for name in sys.argv[1:]]
scan = hub.scan_cache_dir()
absent = hub.try_to_load_from_cache("lab/tiny", "absent.json") is hub._CACHED_NO_EXIST
commits = [revision.commit_hash for repo in scan.repos for revision in repo.revisions]
print(json.dumps(dict(paths=paths, absent=absent, commits=commits, warnings=[str(w) for w in scan.warnings])))
`;
const NAMES = Object.keys(FILES);

async function fetchWithPython(variables) {
  const env = { ...process.env, HF_HUB_DISABLE_XET: "1", HF_HUB_DISABLE_TELEMETRY: "1", ...variables };
  return JSON.parse((await promisify(execFile)(python, ["-c", FETCH, ...NAMES], { env })).stdout);
}

for (const HF_HUB_DISABLE_SYMLINKS of ["0", "1"]) {
  test(
    `Python reads our cache offline (HF_HUB_DISABLE_SYMLINKS=${HF_HUB_DISABLE_SYMLINKS})`,
    { skip },
    async (t) => {
      await mockHub(t, { HF_HUB_DISABLE_SYMLINKS });
      const repository = await openRepository("lab/tiny");
      const paths = await Promise.all(NAMES.map(repository.get));
      await repository.find("absent.json");
      const seen = await fetchWithPython({ HF_HUB_OFFLINE: "1" });
      assert.deepEqual(seen, { paths, absent: true, commits: [COMMIT], warnings: [] });
    },
  );

  test(
    `we read Python's cache offline (HF_HUB_DISABLE_SYMLINKS=${HF_HUB_DISABLE_SYMLINKS})`,
    { skip },
    async (t) => {
      await mockHub(t, { HF_HUB_DISABLE_SYMLINKS });
      const { paths } = await fetchWithPython();
      process.env.HF_HUB_OFFLINE = "1";
      const repository = await openRepository("lab/tiny");
      assert.deepEqual(await Promise.all(NAMES.map(repository.get)), paths);
      assert.deepEqual(
        paths.map((path) => readFileSync(path)),
        Object.values(FILES),
      );
    },
  );
}
