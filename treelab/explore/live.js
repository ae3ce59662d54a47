// Draws each frame that the kernel sends: a sentence, a figure, notes and code, or an error.
const CONFIG = { displayModeBar: false, showSendToCloud: false, scrollZoom: false };
const NUMBER = /((?<![\w.])[−-]?\d(?:[\d,]*\d)?(?:\.\d+)?%?(?!\w))/;

// Text is only ever added as text, so a column named <b>x</b> stays as typed.
function withBoldNumbers(sentence) {
  return sentence.split(NUMBER).map((textContent, position) =>
    Object.assign(document.createElement(position % 2 ? "b" : "span"), { textContent }),
  );
}

function themed(layout, el) {
  const font = { ...layout.font, color: getComputedStyle(el).color };
  // A slip of the hand must not zoom a flat panel. A 3-D scene turns, and stays as it was turned.
  const hasScene = Object.keys(layout).some((key) => key.startsWith("scene"));
  return { dragmode: hasScene ? "turntable" : false, uirevision: "kept", ...layout, font };
}

// Squeezed into a narrow window, labels would overlap. So the whole figure shrinks instead.
function resize(figure, width, height, scale) {
  Object.assign(figure.style, {
    width: `${width}px`,
    height: `${height}px`,
    margin: `0 ${(scale - 1) * width}px ${(scale - 1) * height}px 0`,
    transform: scale < 1 ? `scale(${scale})` : "",
  });
}

function describeClick({ points: [point], xaxes, yaxes, xvals, yvals }) {
  return {
    xaxis: (point?.xaxis ?? xaxes?.[0])?._id ?? null,
    x: xvals?.[0] ?? point?.x ?? null,
    y: yvals?.[0] ?? point?.y ?? null,
    trace: point?.data.name ?? null,
    point: point?.pointNumber ?? null,
    customdata: point?.customdata ?? null,
  };
}

async function render({ model, el }) {
  el.classList.add("treelab-live");
  el.innerHTML = `<p class="sentence" aria-live="polite"></p><p class="error" role="alert"></p>
    <div class="figure"></div><p class="notes"></p>
    <details><summary>The code that fits this model</summary><pre></pre></details>`;
  const [sentence, error, figure, notes, details] = el.children;
  const Plotly = await (globalThis.treelabPlotly ??= Promise.withResolvers()).promise;
  let request, room;

  async function paint() {
    const frame = model.get("frame");
    sentence.replaceChildren(...withBoldNumbers(frame.sentence));
    error.textContent = frame.error;
    notes.textContent = frame.notes;
    details.hidden = !frame.code;
    details.lastChild.textContent = frame.code;
    const { data, layout } = JSON.parse(frame.figure);
    room = el.clientWidth;
    const width = Math.max(room, model.get("least_width"));
    resize(figure, width, layout.height ?? 0, room / width || 1);
    if (data && room) {
      const first = !figure.data;
      const fitted = { width, clickanywhere: model.get("clickable") };
      await Plotly.react(figure, data.map(thinned), { ...themed(layout, el), ...fitted }, CONFIG);
      if (first) {
        figure.on("plotly_click", (click) => model.send(describeClick(click)));
        figure.on("plotly_afterplot", () => drawClouds(figure));
        drawClouds(figure);
      }
    }
    el.dataset.painted = frame.number;
  }

  // Frames that arrive faster than the screen refreshes are skipped.
  function repaint() {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(paint);
  }

  const resizing = new ResizeObserver(() => {
    if (el.clientWidth !== room) repaint();
  });
  const theming = new MutationObserver(repaint);
  resizing.observe(el);
  theming.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  model.on("change:frame", repaint);
  figure.classList.toggle("clickable", model.get("clickable"));
  repaint();
  return () => {
    cancelAnimationFrame(request);
    resizing.disconnect();
    theming.disconnect();
    Plotly.purge(figure);
  };
}

export default { render };
