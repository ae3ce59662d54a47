Reveal.initialize({
  controls: false,
  disableLayout: true,
  display: "flex",
  hash: true,
  plugins: [RevealNotes],
  scrollActivationWidth: null,
  transition: "none",
});

// A question's slide has one empty fragment, which stands for its answer.
Reveal.on("fragmentshown", ({ fragment }) => answer(fragment, true));
Reveal.on("fragmenthidden", ({ fragment }) => answer(fragment, false));
function answer(fragment, open) {
  fragment.parentNode.querySelector(".right")?.toggleAttribute("open", open);
}

// A figure first drawn in the overview was measured at the wrong size.
Reveal.on("overviewhidden", () => dispatchEvent(new Event("resize")));

// A control that kept the focus after a drag would take the arrow keys.
addEventListener("change", ({ target }) => target.blur());
addEventListener(
  "click",
  ({ target, detail }) => detail && target.closest("input, button, summary")?.blur(),
);
