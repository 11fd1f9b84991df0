// Gives its keys to an inspector that nobody has clicked: the one under the pointer, or else the one
// in view on a saved page or in a notebook's selected cell. It listens on the window, to come before Jupyter.
function claimArrows(event) {
  const focus = document.activeElement, page = document.body.matches(".cq-page");
  // In a notebook, Enter, up and down belong to the cells until an inspector has the focus.
  const ours = page ? /^(Arrow.*|Home|End|Enter|e|E)$/ : /^(ArrowLeft|ArrowRight|Home|End|e|E)$/;
  if (!ours.test(event.key) || event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key !== "E")) return;
  if (!focus || focus.isContentEditable || focus.closest(".cq, input, textarea, select")) return;
  const seen = (root) => {
    const { top, bottom } = root.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  };
  const roots = [...document.querySelectorAll(".cq")].filter((root) => root.corefQaPress && seen(root) > 0);
  const root = roots.find((root) => root.matches(":hover")) ??
    roots.filter((root) => focus.contains(root)).sort((a, b) => seen(b) - seen(a))[0];
  if (!root) return;
  event.preventDefault();
  event.stopPropagation();
  root.corefQaPress(event.key);
}

if (!window.corefQaArrows) addEventListener("keydown", (window.corefQaArrows = claimArrows), true);
