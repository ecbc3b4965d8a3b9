// The server holds the chat and sends what to show. This sends it what the user does.
/* global document, location, parent, getSelection, EventSource */
const find = (selector) => document.querySelector(selector);
const [controls, composer, transcript] = ["#controls", "#composer", "#transcript"].map(find);
const [message, code, status] = ["textarea", "pre", "#status"].map(find);
const sliders = [...controls.querySelectorAll("[data-slider]")];
const fields = [...controls.querySelectorAll("[name]")];

let sending = Promise.resolve();
let unsent = 0;

/** Sends actions in order. One is made when its turn comes, and may then be nothing. */
function send(makeAction) {
  unsent++;
  sending = sending
    .then(async () => {
      const action = makeAction();
      if (!action) return;
      const response = await fetch(`/act${location.search}`, {
        method: "POST",
        body: JSON.stringify(action),
      });
      status.textContent = await response.text();
    })
    .catch(() => (status.textContent = "The playground does not answer."))
    .finally(() => unsent--);
}

/** A drag changes a slider many times while one change is on its way. Only the latest is then sent. */
let changes;

function change({ levels, ...rest }) {
  changes = { ...changes, ...rest, levels: { ...changes?.levels, ...levels } };
  send(() => {
    const settings = changes;
    changes = undefined;
    return settings && { type: "set", settings };
  });
}

function showLevel(slider, level) {
  slider.value = level;
  slider.previousElementSibling.value = level ? `${level > 0 ? "+" : "−"}${Math.abs(level)}` : "0";
}

function move(slider, level) {
  showLevel(slider, level);
  change({ levels: { [slider.dataset.slider]: level } });
}

for (const slider of sliders) slider.addEventListener("input", () => move(slider, slider.valueAsNumber));
for (const field of fields) {
  field.addEventListener("change", () => {
    if (field.reportValidity()) change({ [field.name]: field.valueAsNumber ?? field.value });
  });
}
controls.addEventListener("submit", (event) => event.preventDefault());
find("#reset").addEventListener("click", () => sliders.forEach((slider) => move(slider, 0)));
for (const type of ["stop", "clear"])
  find(`#${type}`).addEventListener("click", () => send(() => ({ type })));

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  const action = { type: "say", message: message.value };
  message.value = "";
  transcript.scrollTop = transcript.scrollHeight;
  send(() => action);
});
message.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  composer.requestSubmit();
});

find("#copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(code.textContent);
    status.textContent = "Copied.";
  } catch {
    find("details").open = true;
    getSelection().selectAllChildren(code);
    status.textContent = "The browser refused. Copy the selected code yourself.";
  }
});

let shown = [];

/** The server has escaped all text in these. Those that are as they were stay, with any selection in them. */
function showTranscript(parts) {
  const atEnd = transcript.scrollHeight - transcript.scrollTop - transcript.clientHeight < 40;
  parts.forEach((part, i) => {
    const holder = transcript.children[i] ?? transcript.appendChild(document.createElement("div"));
    if (part !== shown[i]) holder.innerHTML = part;
  });
  while (transcript.children.length > parts.length) transcript.lastChild.remove();
  shown = parts;
  if (atEnd) transcript.scrollTop = transcript.scrollHeight;
}

/** Follows another window's changes, but never moves what the user is working on. */
function showSettings(settings) {
  if (unsent) return;
  const isFree = (input) => input !== document.activeElement || !document.hasFocus();
  const levels = new Map(Object.entries(settings.levels));
  for (const slider of sliders.filter(isFree)) showLevel(slider, levels.get(slider.dataset.slider) ?? 0);
  for (const field of fields.filter(isFree)) field.value = settings[field.name];
}

const events = new EventSource(`/events${location.search}`);
events.addEventListener("message", ({ data }) => {
  const view = JSON.parse(data);
  showTranscript(view.parts);
  showSettings(view.settings);
  if (code.textContent !== view.code) code.textContent = view.code;
  find("#stop").disabled = !view.busy;
  for (const id of ["#copy", "#clear"]) find(id).disabled = !view.code;
});

function end(reason) {
  events.close();
  for (const input of [...controls, ...composer]) input.disabled = input.id !== "copy";
  status.textContent = reason;
  parent.postMessage("playground ended", "*");
}

/** The browser opens a dropped stream again every few seconds. A server that was killed cannot say so. */
const MOST_RETRIES = 5;
let failures = 0;

events.addEventListener("end", () => end("The playground has ended."));
events.addEventListener("open", () => {
  if (failures) status.textContent = "";
  failures = 0;
});
events.addEventListener("error", () => {
  if (events.readyState === EventSource.CLOSED || ++failures > MOST_RETRIES)
    end("The playground does not answer. Reload the page to try again.");
  else status.textContent = "Reconnecting…";
});
