// JupyterLab runs this file as it starts, then calls `init`. All that it adds is a stylesheet.
{
  const link = { rel: "stylesheet", href: new URL("dark.css", document.currentScript.src) };
  const init = () => document.head.append(Object.assign(document.createElement("link"), link));
  (globalThis._JUPYTERLAB ??= {}).treelab = { init };
}
