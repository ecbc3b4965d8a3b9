import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packagePath } from "../formats/paths";
import { FULL_SCALE } from "../interpret/dials/dials";
import { Html, tag } from "../view/html";
import type { Chat } from "./chat";
import type { Slider } from "./controls";
import { MAX_TOKENS } from "./options";

/** A browser reads every line ending as "\n", and checks a script's hash after that. */
export const asset = (name: string): string =>
  readFileSync(packagePath("data", "playground", name), "utf8").replace(/\r\n?/g, "\n");

const HEAD = `<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">`;

function sliderHtml({ name, fault }: Slider): Html {
  const range = { type: "range", min: -FULL_SCALE, max: FULL_SCALE, step: 0.5, value: 0 };
  return tag(
    "label",
    { class: "slider" },
    tag("span", {}, name),
    tag("output", { "aria-hidden": "true" }, "0"),
    tag("input", { ...range, "data-slider": name, "aria-label": name, disabled: !!fault && "" }),
    fault && tag("small", {}, fault),
  );
}

const field = (label: string, name: string, limits: Record<string, number | string>) =>
  tag("label", {}, tag("span", {}, label), tag("input", { type: "number", name, required: "", ...limits }));

const button = (id: string, label: string) => tag("button", { type: "button", id }, label);

/** The page, and a policy under which it runs only its own script and reaches only its own server. */
export function pageFor({ model, controls }: Chat): { html: string; policy: string } {
  const script = asset("page.js");
  const shadings = controls.shadings.map(({ name }) => tag("option", { value: name }, name));
  const panel = tag(
    "form",
    { id: "controls" },
    tag("h1", {}, model.info.id),
    controls.sliders.map(sliderHtml),
    button("reset", "Reset sliders"),
    tag("label", {}, tag("span", {}, "Shade by"), tag("select", { name: "shade" }, shadings)),
    field("Temperature", "temperature", { min: 0, step: "any" }),
    field("Seed", "seed", { step: 1 }),
    field("Most tokens", "maxTokens", { min: 1, max: MAX_TOKENS, step: 1 }),
  );
  const composer = tag(
    "form",
    { id: "composer" },
    tag("textarea", { "aria-label": "Message", placeholder: "Message", rows: 2, dir: "auto", required: "" }),
    tag("button", { id: "send" }, "Send"),
    button("stop", "Stop"),
    button("clear", "New chat"),
    button("copy", "Copy code"),
    tag("span", { id: "status", role: "status" }),
  );
  const main = tag(
    "main",
    {},
    tag("div", { id: "transcript", tabindex: 0 }),
    tag("details", {}, tag("summary", {}, "Code for the last replies"), tag("pre", {})),
    composer,
  );
  const page = tag(
    "html",
    { lang: "en" },
    tag(
      "head",
      {},
      new Html(HEAD),
      tag("title", {}, "Playground"),
      tag("style", {}, new Html(asset("page.css"))),
    ),
    tag("body", {}, panel, main, tag("script", { type: "module" }, new Html(script))),
  );
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${createHash("sha256").update(script).digest("base64")}'`,
    "style-src 'unsafe-inline'",
    "img-src data:",
    "connect-src 'self'",
    "form-action 'none'",
  ];
  return { html: `<!doctype html>\n${page.markup}\n`, policy: policy.join("; ") };
}
