// Draws a report's figures, and draws them again when the room for them changes.
/* global document, window, ResizeObserver */

async function unpackPlotly() {
  const bytes = Uint8Array.from(atob(document.getElementById("plotly").textContent), (c) => c.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = document.createElement("script");
  script.textContent = await new Response(stream).text();
  document.head.append(script);
  return window.Plotly;
}

async function draw(Plotly, holder, source, room) {
  const { data, layout, narrow } = JSON.parse(source);
  const chosen = narrow && room < narrow.below ? narrow.layout : layout;
  // Dragging would zoom, where someone on a phone means to scroll.
  const dragmode = window.matchMedia("(pointer: coarse)").matches ? { dragmode: false } : {};
  // A tree's boxes cannot shrink, so it scrolls.
  const width = chosen.meta?.fixedWidth ? chosen.width : Math.min(room, chosen.width ?? 900);
  holder.classList.toggle("wide", width > room);
  const config = { displayModeBar: false, showTips: false };
  const plot = await Plotly.newPlot(holder.firstChild, data, { ...dragmode, ...chosen, width }, config);
  plot.on("plotly_click", ({ points: [point] }) => {
    if (point.customdata?.selection === undefined) return;
    holder.dispatchEvent(new CustomEvent("transcripts", { bubbles: true, detail: point.customdata }));
  });
}

const ready = unpackPlotly();
for (const holder of document.querySelectorAll(".plot")) {
  const source = holder.firstChild.textContent;
  holder.replaceChildren(document.createElement("div"));
  let drawnFor;
  new ResizeObserver(async () => {
    const room = holder.clientWidth;
    if (room === drawnFor) return;
    drawnFor = room;
    try {
      const Plotly = await ready;
      // Drawing changes the holder's height, which an observer must not do while it is being told.
      await new Promise((resume) => setTimeout(resume));
      if (room !== drawnFor) return;
      await draw(Plotly, holder, source, room);
      holder.dataset.drawn = room;
    } catch (error) {
      holder.firstChild.textContent = `This figure could not be drawn: ${error.message}`;
      console.error(error);
    }
  }).observe(holder);
}
