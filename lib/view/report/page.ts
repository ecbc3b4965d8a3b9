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

/** Modules in a page cannot import one another, so they are joined into one. */
const bundle = (names: string[]) =>
  names.map((name) => asset(`${name}.js`).replace(/^import .*\n|^export /gm, "")).join("\n");

/** Text that the page's script unpacks when it is first needed. It takes a quarter of its size, or less. */
export function packed(id: string, text: string): Html {
  return tag("script", { type: "application/gzip", id }, new Html(gzipSync(text).toString("base64")));
}

/** Wraps a report's body in a page that has all it needs, may run only its own scripts, and can fetch nothing. */
export function standalonePage(title: string, body: Html): string {
  const script = bundle(["dom", "figures", "values", "trials", "transcripts", "navigation"]);
  const plotly = body.markup.includes("<report-plot") ? [plotlySource()] : [];
  const policy = [
    "default-src 'none'",
    // Plotly's WebGL traces compile code as they draw.
    `script-src ${[script, ...plotly].map(hashOf).join(" ")} 'unsafe-eval'`,
    "style-src 'unsafe-inline'",
    "img-src data: blob:",
  ];
  const head = new Html(`<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<link rel="icon" href="data:,">`);
  const page = tag(
    "html",
    { lang: "en" },
    tag("head", {}, head, tag("title", {}, title), tag("style", {}, new Html(asset("page.css")))),
    tag(
      "body",
      {},
      body,
      plotly.map((source) => packed("plotly", source)),
      tag("script", { type: "module" }, new Html(script)),
    ),
  );
  return `<!doctype html>\n${page.markup}\n`;
}
