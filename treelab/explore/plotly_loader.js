// Loads the plotly.js that came from the kernel, once per page, for every live figure to share.
// A figure may be drawn before or after this runs, so whichever comes first makes the promise.
export default {
  initialize({ model }) {
    const plotly = (globalThis.treelabPlotly ??= Promise.withResolvers());
    plotly.loading ??= import(
      URL.createObjectURL(new Blob([model.get("source")], { type: "text/javascript" }))
    ).then(() => plotly.resolve(globalThis.Plotly), plotly.reject);
  },
};
