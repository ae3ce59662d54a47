// Loads the plotly.js that came from the kernel, once per page, for every live figure to share.
export default {
  initialize({ model }) {
    globalThis.treelabPlotly ??= import(
      URL.createObjectURL(new Blob([model.get("source")], { type: "text/javascript" }))
    ).then(() => globalThis.Plotly);
    dispatchEvent(new Event("treelab-plotly")); // For figures that came first.
  },
};
