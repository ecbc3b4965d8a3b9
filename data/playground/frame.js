/* global document, addEventListener */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- The kernel appends the call.
async function framePlayground(holder, { address, mark, until }) {
  // The server would refuse, and by now its port may be another program's.
  if (Date.now() > until) return;
  // The ticket works once, so a notebook that is opened again shows its still.
  const path = await fetch(address).then(
    (response) => response.text(),
    () => "",
  );
  if (!path.startsWith("/?token=")) return;
  const frame = document.createElement("iframe");
  frame.src = new URL(path, address).href;
  frame.title = "Playground";
  frame.allow = "clipboard-write";
  frame.style.cssText = "width:100%;height:560px;box-sizing:border-box;border:1px solid #8886";
  const hider = document.createElement("style");
  hider.textContent = `.${mark} { display: none }`;
  holder.append(frame, hider);
  addEventListener("message", ({ source, data }) => {
    if (source !== frame.contentWindow || data !== "playground ended") return;
    frame.remove();
    hider.remove();
  });
}
