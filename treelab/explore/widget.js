// Joins the live figure of live.js, and the controls above it, to the kernel.

const PATIENCE = 5000; // Milliseconds of silence before the student is told.
const ASLEEP = "The kernel has stopped, and these controls with it. Choose Run ▸ Run All Cells.";
const SILENT = `The kernel has not answered, so the figure may not match the controls. If no cell
  is running, choose Run ▸ Run All Cells.`;

async function plotly() {
  if (!globalThis.treelabPlotly) await new Promise((go) => addEventListener("treelab-plotly", go));
  return globalThis.treelabPlotly;
}

// ipywidgets lets one type beside a slider of listed values, but ignores the text. The kernel is
// given it, and answers with what the slider must read.
function hearTyping(bar, model) {
  let edited = null;
  const finish = () => bar.querySelector(".widget-readout:focus")?.blur();
  bar.addEventListener("input", ({ target }) => (edited = target));
  // A slider's handle does not take the focus, so a drag would leave the typing open.
  bar.parentNode.addEventListener("pointerdown", ({ target }) => {
    if (target !== document.activeElement) finish();
  }, true);
  bar.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches(".widget-readout")) return;
    event.preventDefault();
    finish();
  }, true);
  bar.addEventListener("focusout", ({ target }) => {
    const place = [...bar.children].indexOf(target.closest(".widget-slider"));
    if (target === edited && place >= 0) model.send({ place, typed: target.textContent });
    edited = null;
  });
  model.on("msg:custom", ({ place, label }) => {
    if (label) bar.children[place].querySelector(".widget-readout").textContent = label;
  });
}

// Controls move whether or not a kernel hears them, so say when none does.
function watchKernel(bar, model, trouble) {
  let timer;
  new MutationObserver(() => {
    bar.inert = bar.matches(".jupyter-widgets-disconnected");
    trouble.textContent = bar.inert ? ASLEEP : "";
  }).observe(bar, { attributeFilter: ["class"] });
  for (const kind of ["pointerdown", "keydown"]) {
    bar.parentNode.addEventListener(kind, () => {
      if (timer || bar.inert) return;
      timer = setTimeout(() => (trouble.textContent = bar.inert ? ASLEEP : SILENT), PATIENCE);
      setTimeout(() => model.send({})); // After the control's own message.
    }, true);
  }
  model.on("msg:custom", () => {
    timer = clearTimeout(timer);
    if (trouble.textContent === SILENT) trouble.textContent = "";
  });
}

async function render({ model: canvas, el }) {
  const id = canvas.get("figure").replace("IPY_MODEL_", "");
  const model = await canvas.widget_manager.get_model(id);
  const sendClick = (click) => model.send({ click });
  const live = liveFigure(el, plotly(), model.get("clickable") && sendClick);
  // The controls are beside this view only once it has a place on the page.
  const placing = new ResizeObserver(() => {
    const bar = el.closest(".treelab-explorer")?.querySelector(".treelab-controls");
    if (!bar) return;
    placing.disconnect();
    hearTyping(bar, model);
    watchKernel(bar, model, el.querySelector(".trouble"));
  });
  placing.observe(el);
  const show = () => live.show(model.get("frame"));
  model.on("change:frame", show);
  show();
  return () => {
    model.off("change:frame", show);
    live.close();
  };
}

export default { render };
