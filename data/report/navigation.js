// The address says what is open, so that Back closes a dialog, and a link can lead to a claim or its transcripts.
import { element, unfold } from "./dom.js";
import { transcriptsOf } from "./transcripts.js";

const content = element("div", {});
const close = element("button", { onclick: () => dialog.close() }, "Close");
const dialog = element("dialog", { ariaLabel: "Evidence" }, element("header", {}, close), content);
document.body.append(dialog);

const targetOf = (hash) => document.getElementById(hash.slice(1));

function copyOf(node) {
  const copy = node.cloneNode(true);
  copy.removeAttribute("id");
  return copy;
}

/** Puts transcripts in the place of a node, once they are unpacked. */
async function fill(place, ...selection) {
  place.textContent = "Opening the transcripts…";
  try {
    place.replaceWith(await transcriptsOf(...selection));
  } catch (error) {
    place.textContent = `These transcripts could not be opened: ${error.message}`;
    console.error(error);
  }
}

const TRIALS = /^#trials\.(\d+)\.(\d+)$/;
const opensDialog = (hash) => TRIALS.test(hash) || Boolean(targetOf(hash)?.matches(".sheet"));

function openSheet(sheet) {
  content.replaceChildren(...copyOf(sheet).children);
  for (const link of content.querySelectorAll(".evidence")) link.replaceWith(copyOf(targetOf(link.hash)));
  const place = content.querySelector("[data-selection]");
  if (place) fill(place, place.dataset.run, place.dataset.selection, Number(place.dataset.columns));
}

function openTrials(run, selection) {
  content.replaceChildren(element("div", {}));
  fill(content.firstChild, run, selection);
}

function follow() {
  const { hash } = location;
  const target = targetOf(hash);
  if (!opensDialog(hash)) {
    const wasOpen = dialog.open;
    dialog.close();
    // Coming back from a dialog, the reader stays where they were.
    if (!target || wasOpen) return;
    unfold(target);
    target.scrollIntoView();
    return;
  }
  if (target) openSheet(target);
  else openTrials(...TRIALS.exec(hash).slice(1));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

dialog.onclose = () => {
  if (dialog.open) return;
  content.replaceChildren();
  if (opensDialog(location.hash)) history.replaceState(null, "", location.href.split("#")[0]);
};
window.addEventListener("hashchange", follow);
follow();
