// Plotly spends half of a repaint on styling, twice over, each dot of a scatter that is coloured by
// a number. So it is asked to draw one dot of such a cloud, which live.css hides, and the cloud is
// drawn here. Plotly still holds every point, and answers hovers and clicks on them.

function thinned(trace, position) {
  const { mode, marker, type } = trace;
  const isDots = type === "scatter" && mode === "markers" && marker?.symbol === "circle";
  const isCloud = isDots && marker.colorscale && marker.color?.bdata && !marker.opacity?.bdata;
  // With no uid of its own, a trace would inherit that of the last one in its position.
  if (!isCloud) return { ...trace, uid: `plain${position}` };
  return { ...trace, uid: `cloud${position}`, marker: { ...marker, maxdisplayed: 1 } };
}

function colourOf({ color, colorscale, cmin, cmax }, point) {
  if (typeof color === "string") return color;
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
  for (const { uid, x, y, xaxis, yaxis, marker } of figure._fullData) {
    const group = uid.startsWith("cloud") && figure.querySelector(`.scatterlayer .trace${uid}`);
    if (!group) continue;
    const { xaxis: across, yaxis: up } = figure._fullLayout._plots[xaxis + yaxis];
    const { opacity, size, line } = marker;
    const faded = { "fill-opacity": opacity, "stroke-opacity": opacity };
    const cloud = svg("g", { class: "cloud", "stroke-width": line.width, ...faded });
    x.forEach((_, i) => {
      const place = { cx: across.c2p(x[i]), cy: up.c2p(y[i]), r: (size[i] ?? size) / 2 };
      const colours = { fill: colourOf(marker, i), stroke: colourOf(line, i) };
      if (isFinite(place.cx + place.cy)) cloud.append(svg("circle", { ...place, ...colours }));
    });
    group.querySelector(".cloud")?.remove();
    group.append(cloud);
  }
}
