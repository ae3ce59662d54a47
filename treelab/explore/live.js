// Draws frames: a sentence, a figure, notes and code, or an error. It needs no Jupyter.

// A slip of the hand must not zoom or rescale a flat panel.
const CONFIG = {
  displayModeBar: false,
  showSendToCloud: false,
  scrollZoom: false,
  doubleClick: false,
  showAxisDragHandles: false,
};
const JUPYTER_BARS = 125; // Pixels of the window's height that the notebook does not get.

// Text is only ever added as text, so a column named <b>x</b> stays as typed.
function withBoldNumbers(textContent, position) {
  return Object.assign(document.createElement(position % 2 ? "b" : "span"), { textContent });
}

// A 3-D scene turns, and stays as it was turned until Reset.
function themed(layout, el, resets) {
  const font = { ...layout.font, color: getComputedStyle(el).color };
  const scene = layout.scene && { scene: { ...layout.scene, dragmode: "turntable" } };
  return { dragmode: false, uirevision: `${resets}`, ...layout, ...scene, font };
}

// Squeezed, labels would overlap. So the whole figure is scaled to share the window with its
// controls. Returns the width at which to draw it.
function fit(figure, explorer, { width: leastWidth, leastScale = 0.7 }, height) {
  const [top, own] = [explorer, figure].map((part) => part.getBoundingClientRect().top);
  const isLarge = explorer.matches(".treelab-large");
  const taken = isLarge ? Math.max(top, 0) % innerHeight : JUPYTER_BARS;
  const [across, down] = [figure.parentNode.clientWidth, innerHeight - taken - (own - top)];
  const most = isLarge ? Infinity : 1;
  const scale = Math.min(across / leastWidth, Math.max(down / height, leastScale), most) || 1;
  const width = Math.round(across / scale);
  Object.assign(figure.style, {
    width: `${width}px`,
    height: `${height}px`,
    margin: `0 ${(scale - 1) * width}px ${(scale - 1) * height}px 0`,
    transform: scale === 1 ? "" : `scale(${scale})`,
  });
  return width;
}

// The fields of Click, in live.py.
function describeClick({ points: [point], xaxes, yaxes, xvals, yvals }) {
  return {
    panel: ((point?.xaxis ?? xaxes?.[0])?.anchor.slice(1) || 1) - 1, // Of y, y2, y3…
    x: xvals?.[0] ?? point?.x ?? null,
    y: yvals?.[0] ?? point?.y ?? null,
    trace: point?.data.name ?? null,
    point: point?.pointNumber ?? null,
    customdata: point?.customdata ?? null,
  };
}

// Fills `el`, and returns the means to show a frame in it. `plotly` is plotly.js, or its promise.
function liveFigure(el, plotly, onClick) {
  el.classList.add("treelab-live");
  el.innerHTML = `<p class="sentence" aria-live="polite"></p><p class="trouble" role="alert"></p>
    <p class="error" role="alert"></p><div class="figure"></div><p class="notes"></p>
    <button class="save">Save picture</button>
    <details><summary>The code that fits this model</summary><pre></pre></details>`;
  const [sentence, , error, figure, notes, save, details] = el.children;
  let Plotly, frame, request, room, lastClick;
  let hasClouds = true;

  async function paint() {
    const { data, layout } = JSON.parse(frame.figure);
    const { number, resets } = frame;
    sentence.replaceChildren(...frame.sentence.map(withBoldNumbers));
    error.textContent = frame.error;
    notes.textContent = frame.notes;
    details.hidden = !frame.code;
    details.lastChild.textContent = frame.code;
    room = el.clientWidth;
    if (!room || !data) return;
    const width = fit(figure, el.closest(".treelab-explorer") ?? el, frame, layout.height);
    if (!Plotly) return;
    const first = !figure.data;
    const fitted = { width, clickanywhere: Boolean(onClick) };
    const traces = hasClouds ? data.map(thinned) : data;
    await Plotly.react(figure, traces, { ...themed(layout, el, resets), ...fitted }, CONFIG);
    if (first) {
      if (onClick) figure.on("plotly_click", passOn);
      figure.on("plotly_afterplot", addClouds);
      addClouds();
    }
    el.dataset.painted = number;
  }

  function addClouds() {
    try {
      if (hasClouds) drawClouds(figure);
    } catch {
      hasClouds = false;
      Plotly.react(figure, [], figure.layout, CONFIG).then(repaint);
    }
  }

  // Frames that arrive faster than the screen refreshes are skipped.
  function repaint() {
    cancelAnimationFrame(request);
    request = requestAnimationFrame(() => frame && paint().catch(complain));
  }

  // A double click counts as one.
  function passOn(click) {
    const { clientX: x, clientY: y, timeStamp: time } = click.event;
    const isNear = Math.hypot(x - lastClick?.x, y - lastClick?.y) < 5;
    if (!(isNear && time - lastClick.time < 500)) onClick(describeClick(click));
    lastClick = { x, y, time };
  }

  const complain = (fault) => (error.textContent = `The figure cannot be drawn here. ${fault}`);
  Promise.resolve(plotly).then((loaded) => repaint((Plotly = loaded)), complain);

  save.onclick = () => {
    const font = { ...figure.layout.font, color: "black" };
    const layout = { ...figure.layout, font, paper_bgcolor: "white" };
    const picture = { width: layout.width, height: layout.height, scale: 3, filename: "explorer" };
    Plotly.downloadImage({ data: JSON.parse(frame.figure).data, layout }, picture);
  };

  const resizing = new ResizeObserver(() => el.clientWidth !== room && repaint());
  const theming = new MutationObserver(repaint);
  resizing.observe(el);
  theming.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
  addEventListener("resize", repaint);
  figure.classList.toggle("clickable", Boolean(onClick));
  return {
    show: (next) => repaint((frame = next)),
    close() {
      cancelAnimationFrame(request);
      resizing.disconnect();
      theming.disconnect();
      removeEventListener("resize", repaint);
      Plotly?.purge(figure);
    },
  };
}
