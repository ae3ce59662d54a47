// Plotly spends a third of a repaint on styling each dot of a scatter that is coloured by a number.
// So it is asked to draw one dot of such a cloud, and the rest are drawn here. It still holds every
// point, and answers hovers and clicks on them.
//
// This reads plotly's private fields. So `drawClouds` checks its work against that one dot and
// throws if they disagree, and the figure is then left to plotly.

function thinned(trace, position) {
  const { mode, marker, type } = trace;
  const isDots = type === "scatter" && mode === "markers" && marker?.symbol === "circle";
  const isCloud = isDots && marker.colorscale && marker.color?.bdata && !marker.opacity?.bdata;
  // With no uid of its own, a trace would inherit that of the last one in its position.
  if (!isCloud) return { ...trace, uid: `plain${position}` };
  return { ...trace, uid: `cloud${position}`, marker: { ...marker, maxdisplayed: 1 } };
}

function colourOf({ color, colorscale, cmin, cmax }, point) {
  const place = Math.min(Math.max((color[point] - cmin) / (cmax - cmin), 0), 1) || 0;
  const next = colorscale.findIndex(([stop], i) => i > 0 && stop >= place);
  const [[start, from], [end, to]] = colorscale.slice(next - 1);
  return `color-mix(in srgb, ${from}, ${to} ${(100 * (place - start)) / (end - start)}%)`;
}

function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return element;
}

function drawClouds(figure) {
  figure.data.forEach(({ uid }, position) => {
    if (!uid.startsWith("cloud")) return;
    const { x, y, xaxis, yaxis, marker } = figure._fullData[position];
    const { xaxis: across, yaxis: up } = figure._fullLayout._plots[xaxis + yaxis];
    const dots = Array.from(x, (_, i) => {
      const r = (marker.size[i] ?? marker.size) / 2;
      return { cx: across.c2p(x[i]), cy: up.c2p(y[i]), r, fill: colourOf(marker, i) };
    }).filter(({ cx, cy }) => isFinite(cx + cy));
    if (!dots.length) return; // It is only the key to the colours.
    const group = figure.querySelector(`.scatterlayer .trace${uid}`);
    const own = group.querySelector(".point");
    const { e: left, f: top } = own.transform.baseVal.getItem(0).matrix;
    const twin = dots.find(({ cx, cy }) => Math.hypot(cx - left, cy - top) < 1);
    if (!(twin.r > 0 && CSS.supports("fill", twin.fill))) throw new Error("A dot is not visible.");

    const cloud = svg("g", { class: "cloud", style: `${own.style.cssText} fill-opacity: 1` });
    cloud.append(...dots.map((dot) => svg("circle", dot)));
    group.querySelector(".cloud")?.remove();
    group.append(cloud);
  });
}
