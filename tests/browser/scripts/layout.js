// With everything unfolded: what is too wide, and how the tables that scroll behave.
async () => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  all("article details").forEach((details) => (details.open = true));
  all("article .toggle-hidden").forEach((part) => part.classList.remove("toggle-hidden"));
  for (let frames = 0; frames < 4; frames += 1) await new Promise(requestAnimationFrame);
  const edges = (element) => element.getBoundingClientRect();
  const scrolls = (box) => box.scrollWidth > box.clientWidth + 1;

  const clipped = all("article mjx-math").filter((formula) => {
    for (let box = formula.parentElement; box !== document.body; box = box.parentElement) {
      const clips = box.matches("article") || getComputedStyle(box).overflowX !== "visible";
      if (clips && box.matches("div:has(> table)")) return false;
      if (clips && (edges(formula).right > edges(box).right + 1 || edges(formula).left < edges(box).left - 1)) return true;
    }
    return false;
  });

  const tables = all("article table").filter((table) => scrolls(table.parentElement) || scrolls(table)).map((table) => {
    const box = table.parentElement;
    const hint = box.previousElementSibling;
    const label = table.tBodies[0].rows[0].cells[0];
    box.scrollLeft = box.scrollWidth;
    const last = [...table.tBodies[0].rows[0].cells].at(-1);
    const found = {
      name: table.textContent.replace(/\s+/g, " ").slice(0, 60),
      hint: Boolean(hint?.matches(".scroll-hint") && hint.checkVisibility()),
      pinned: Math.abs(edges(label).left - edges(box).left) < 3 && edges(label).width < 0.55 * box.clientWidth,
      reachable: edges(last).right <= edges(box).right + 2,
    };
    box.scrollLeft = 0;
    return found;
  });
  // A flag, or a name as short as most, that is set on two lines.
  const lines = (text, start, end) => {
    const range = new Range();
    range.setStart(text, start);
    range.setEnd(text, end);
    return new Set([...range.getClientRects()].filter((box) => box.width).map((box) => Math.round(box.top))).size;
  };
  const split = all("article :is(code.literal, .highlight-sh, .highlight-bash) *").flatMap((part) => [...part.childNodes])
    .filter((node) => node instanceof Text)
    .flatMap((text) => [...text.data.matchAll(text.parentElement.closest("code") ? /(?<!\S)\S{2,20}(?!\S)/g : /--[\w-]+/g)]
      .filter((match) => lines(text, match.index, match.index + match[0].length) > 1).map((match) => match[0]));

  return {
    split,
    width: document.documentElement.scrollWidth,
    clipped: clipped.map((formula) => formula.parentElement.textContent.slice(0, 60)),
    tables,
    code: all("article :is(.cell_input, .highlight-python, .highlight-sh) pre").filter(scrolls)
      .map((block) => block.textContent.slice(0, 60)),
  };
}
