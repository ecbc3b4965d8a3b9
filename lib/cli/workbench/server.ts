import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join, relative, resolve, sep } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeFileAtomic } from "../../formats/atomic";
import { hashValue } from "../../formats/hash";
import { readJson } from "../../formats/json";
import { packagePath } from "../../formats/paths";
import { preparedFolder } from "../../formats/prepared";
import { installKernel } from "../../view/notebook/install";
import { type Jupyter, jupyterPath } from "./jupyter";

export interface ServerOptions {
  port?: number;
  browser: boolean;
  signal?: AbortSignal;
}

/** The token comes by a variable, since any user of the machine can read a command line. */
const CONFIG = `import os
c.IdentityProvider.token = os.environ["JUPYTER_TOKEN"]
c.MappingKernelManager.default_kernel_name = "affect-lab"
# Each of these would ask a server elsewhere.
c.LabApp.news_url = None
c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
c.LabApp.extension_manager = "readonly"
# A search for language servers takes seconds, and the kernel completes code itself.
c.LanguageServerManager.autodetect = False

# An export to HTML is sanitised by default, and the stock filter lets neither headings nor colours through.
def clean_html(markup):
    from nbconvert.preprocessors.sanitize import SanitizeHTML
    text = markup.decode() if isinstance(markup, bytes) else str(markup)
    tags = """a b blockquote br caption code del details div em h1 h2 h3 h4 h5 h6 hr i img li ol p pre progress
        small span strong sub summary sup table tbody td th thead tr ul""".split()
    attributes = "alt class colspan dir href id max rowspan scope src style title value".split()
    styles = [*SanitizeHTML().styles, "overflow-wrap", "table-layout"]
    return SanitizeHTML(tags=tags, attributes={"*": attributes}, styles=styles).sanitize_html_tags(text)

c.HTMLExporter.filters = {"clean_html": clean_html}
`;
const SETTINGS = { "@jupyterlab/apputils-extension:notification": { fetchNews: "false" } };

/** Variables that hold paths. A kernel starts in its notebook's folder, so they are made absolute. */
const PATH_VARIABLES = ["AFFECT_LAB_CACHE", "AFFECT_LAB_DATA"];

/** Writes our settings and kernel, and returns the variables that have Jupyter use them and not the user's. */
function ownSettings(runtime: string, token: string): NodeJS.ProcessEnv {
  const config = jupyterPath("config");
  writeFileAtomic(join(config, "jupyter_server_config.py"), CONFIG);
  writeFileAtomic(join(config, "labconfig", "default_setting_overrides.json"), JSON.stringify(SETTINGS));
  // One for each copy of the package, so that two projects can be open at once.
  const kernels = jupyterPath("kernels", hashValue([packagePath(), process.execPath]).slice(0, 12));
  installKernel(kernels);
  const given = PATH_VARIABLES.filter((name) => process.env[name]);
  return {
    ...process.env,
    ...Object.fromEntries(given.map((name) => [name, resolve(process.env[name]!)])),
    AFFECT_LAB_PREPARED: preparedFolder(),
    JUPYTER_TOKEN: token,
    JUPYTER_PATH: [kernels, process.env.JUPYTER_PATH].filter(Boolean).join(delimiter),
    JUPYTER_CONFIG_DIR: config,
    JUPYTER_CONFIG_PATH: config,
    JUPYTER_DATA_DIR: jupyterPath("data"),
    JUPYTER_RUNTIME_DIR: runtime,
    JUPYTERLAB_SETTINGS_DIR: jupyterPath("settings"),
    // Which tabs are open differs from one project to the next.
    JUPYTERLAB_WORKSPACES_DIR: jupyterPath("workspaces", hashValue(process.cwd()).slice(0, 12)),
    IPYTHONDIR: jupyterPath("ipython"),
  };
}

/** Jupyter serves the current folder if the notebooks are inside it, so that their links upwards work. */
function placeOf(folder: string): { root: string; page: string } {
  const parts = relative(process.cwd(), folder).split(sep).filter(Boolean);
  if (!parts.length || parts[0] === ".." || isAbsolute(parts.join(sep))) return { root: folder, page: "lab" };
  return { root: process.cwd(), page: `lab/tree/${parts.map(encodeURIComponent).join("/")}` };
}

/** What the server says of itself once it listens; undefined if it ended first. */
async function serverInfo(
  server: ChildProcess,
  runtime: string,
): Promise<Record<string, string> | undefined> {
  for (; server.exitCode === null && server.signalCode === null; await sleep(100)) {
    const name = readdirSync(runtime).find((name) => /^jpserver-\d+\.json$/.test(name));
    try {
      if (name) return readJson(join(runtime, name)) as Record<string, string>;
    } catch {
      // It is still being written.
    }
  }
  return undefined;
}

/** Serves a folder of notebooks on this computer alone, behind a token, until the signal or the user stops it. */
export async function serveNotebooks(
  { command: [program, ...prefix] }: Jupyter,
  folder: string,
  { port, browser, signal }: ServerOptions,
): Promise<void> {
  const { root, page } = placeOf(folder);
  const token = randomBytes(24).toString("hex");
  const runtime = mkdtempSync(join(tmpdir(), "affect-lab-jupyter-"));
  const flags = [
    "--ip=127.0.0.1",
    "--ServerApp.log_level=ERROR",
    "--LabApp.log_level=ERROR",
    `--ServerApp.root_dir=${root}`,
    `--LabApp.default_url=/${page}`,
    ...(port ? [`--port=${port}`, "--ServerApp.port_retries=0"] : []),
    ...(browser ? [] : ["--no-browser"]),
    ...(process.getuid?.() === 0 ? ["--allow-root"] : []),
  ];
  const windows = process.platform === "win32";
  try {
    const server = spawn(program, [...prefix, ...flags], {
      cwd: runtime,
      env: ownSettings(runtime, token),
      stdio: ["ignore", 2, 2],
      // Out of the terminal's reach it gets one request to stop, from us. A second would orphan its kernels.
      detached: !windows,
    });
    await once(server, "spawn");
    const closed = once(server, "close");
    // On Windows the console's Ctrl-C reaches it too, and a kill would give it no time to tidy up.
    const stop = () => (windows ? setTimeout(() => server.kill(), 10_000).unref() : server.kill());
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);

    const info = await serverInfo(server, runtime);
    if (info && info.token !== token) {
      stop();
      await closed;
      throw new Error("This Jupyter's own settings replace our token. Use --private for one without them.");
    }
    if (info) console.log(`JupyterLab is at ${info.url}${page}?token=${token}\nCtrl-C stops it.`);
    const [code] = await closed;
    if (code !== 0 && !signal?.aborted) throw new Error("JupyterLab stopped; its messages are above.");
  } finally {
    rmSync(runtime, { recursive: true, force: true, maxRetries: 3 });
  }
}
