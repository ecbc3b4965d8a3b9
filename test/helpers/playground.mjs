import { makeDials } from "../../dist/interpret/dials/dials.js";
import { unit } from "../../dist/model/vectors.js";
import { randomVector } from "./tiny-models.mjs";

export const HOOK = "blocks.1.hook_resid_post";

/** Dials for a tiny model, strong enough to change its reply. */
export function tinyDials({ info }, ...names) {
  const each = (value) => Object.fromEntries(names.map((name, i) => [name, value(i)]));
  return makeDials({
    source: { model: info.id, revision: info.revision, hook: HOOK },
    method: "mean-difference",
    directions: each((i) => unit(randomVector(info.shape.width, i))),
    strengths: each(() => 2),
  });
}

/** Talks to a playground as its page does. */
export function visitor(address) {
  const url = (path) => Object.assign(new URL(address), { pathname: path });
  return {
    act: (action) => fetch(url("/act"), { method: "POST", body: JSON.stringify(action) }),
    /** The first view that is `wanted`; by default, once the replies are written. */
    async view(wanted = ({ busy }) => !busy) {
      let text = "";
      for await (const piece of (await fetch(url("/events"))).body.pipeThrough(new TextDecoderStream())) {
        const events = (text + piece).split("\n\n");
        text = events.pop();
        const found = events.map((event) => JSON.parse(event.slice("data: ".length))).find(wanted);
        if (found) return found;
      }
    },
  };
}
