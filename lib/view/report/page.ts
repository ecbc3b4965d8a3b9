import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { packagePath } from "../../formats/paths";
import { Html, tag } from "../html";
import { plotlySource } from "../picture";

/** A browser reads every line ending as "\n", and checks a script's hash after that. */
const asset = (name: string) =>
  readFileSync(packagePath("data", "report", name), "utf8").replace(/\r\n?/g, "\n");

const hashOf = (script: string) => `'sha256-${createHash("sha256").update(script).digest("base64")}'`;

/** Wraps a report's body in a page that has all it needs, may run only its own scripts, and can fetch nothing. */
export function standalonePage(title: string, body: Html, { figures }: { figures: boolean }): string {
  const scripts = [asset("transcripts.js"), ...(figures ? [asset("figures.js")] : [])];
  const plotly = figures ? [plotlySource()] : [];
  const policy = [
    "default-src 'none'",
    // Plotly's WebGL traces compile code as they draw.
    `script-src ${[...scripts, ...plotly].map(hashOf).join(" ")} 'unsafe-eval'`,
    "style-src 'unsafe-inline'",
    "img-src data: blob:",
  ];
  const head = new Html(`<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<link rel="icon" href="data:,">`);
  // Compressed, Plotly takes a quarter of its 10 MB.
  const packed = plotly.map((source) =>
    tag("script", { type: "application/gzip", id: "plotly" }, new Html(gzipSync(source).toString("base64"))),
  );
  const page = tag(
    "html",
    { lang: "en" },
    tag("head", {}, head, tag("title", {}, title), tag("style", {}, new Html(asset("page.css")))),
    tag(
      "body",
      {},
      body,
      packed,
      scripts.map((script) => tag("script", { type: "module" }, new Html(script))),
    ),
  );
  return `<!doctype html>\n${page.markup}\n`;
}
