// Draws a figure when it is first shown, and again when the room for it changes.
import { element, unpack } from "./dom.js";

let plotly;

async function loadPlotly() {
  document.head.append(element("script", { textContent: await unpack("plotly") }));
  return window.Plotly;
}

async function draw(Plotly, holder, room) {
  const { data, layout, narrow } = JSON.parse(holder.firstChild.textContent);
  const chosen = narrow && room < narrow.below ? narrow.layout : layout;
  // Dragging would zoom, where someone on a phone means to scroll.
  const dragmode = window.matchMedia("(pointer: coarse)").matches ? { dragmode: false } : {};
  // A tree's boxes cannot shrink, so it scrolls.
  const width = chosen.meta?.fixedWidth ? chosen.width : Math.min(room, chosen.width ?? 900);
  holder.classList.toggle("wide", width > room);
  const config = { displayModeBar: false, showTips: false };
  const plot = await Plotly.newPlot(holder.lastChild, data, { ...dragmode, ...chosen, width }, config);
  plot.on("plotly_click", ({ points: [{ customdata }] }) => {
    if (customdata?.transcripts) location.hash = customdata.transcripts;
  });
}

class ReportPlot extends HTMLElement {
  #observer = new ResizeObserver(() => this.#fit());

  connectedCallback() {
    // A copy comes with the picture of its original, which is not alive.
    this.replaceChildren(this.firstChild, element("div", {}));
    delete this.dataset.drawn;
    this.#observer.observe(this);
  }

  disconnectedCallback() {
    this.#observer.disconnect();
    window.Plotly?.purge(this.lastChild);
  }

  async #fit() {
    if (!this.clientWidth) return;
    try {
      const Plotly = await (plotly ??= loadPlotly());
      // Drawing changes the height, which must not happen while an observer is being told.
      await new Promise((resume) => setTimeout(resume));
      const room = this.clientWidth;
      if (!room || room === Number(this.dataset.drawn)) return;
      await draw(Plotly, this, room);
      this.dataset.drawn = room;
    } catch (error) {
      this.lastChild.textContent = `This figure could not be drawn: ${error.message}`;
      console.error(error);
    }
  }
}

customElements.define("report-plot", ReportPlot);
