// Makes formulas, tables, figures, links and downloads work on any screen, and from disk.
(() => {
  const article = document.querySelector("article.bd-article");
  if (!article) return;
  const all = (selector, within = article) => [...within.querySelectorAll(selector)];
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

  // A formula that is too wide shrinks. Below this scale it would be unreadable, and scrolls instead.
  const SMALLEST = 0.7;

  function room(formula) {
    let block = formula;
    while (getComputedStyle(block).display.startsWith("inline")) block = block.parentElement;
    const style = getComputedStyle(block);
    return block.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight);
  }

  function fitFormulas() {
    const formulas = all(".math:has(mjx-math)");
    for (const formula of formulas) formula.style.fontSize = "";
    const scales = formulas.map((formula) => {
      const drawn = formula.querySelector("mjx-math");
      const needed = Math.max(drawn.getBoundingClientRect().width, drawn.scrollWidth);
      const available = room(formula) - 2;
      return available > 0 && needed > available ? available / needed : 1;
    });
    formulas.forEach((formula, i) => {
      formula.dataset.fit = scales[i].toFixed(2);
      if (scales[i] < 1) formula.style.fontSize = `${Math.max(scales[i], SMALLEST) * 100}%`;
      formula.classList.toggle("scrolls", scales[i] < SMALLEST);
    });
  }

  // The cells of a table by the column in which they start, allowing for cells that span.
  function cellsByColumn(table) {
    const columns = [];
    const takenUntil = [];
    [...table.rows].forEach((row, r) => {
      let c = 0;
      for (const cell of row.cells) {
        while (takenUntil[c] > r) c += 1;
        if (cell.colSpan === 1) (columns[c] ??= []).push(cell);
        for (const end = c + cell.colSpan; c < end; c += 1) takenUntil[c] = r + cell.rowSpan;
      }
    });
    return columns;
  }

  function pinRowLabels(table) {
    const count = Math.max(1, table.tBodies[0]?.rows[0]?.querySelectorAll("th").length ?? 0);
    const columns = cellsByColumn(table).slice(0, count);
    table.style.setProperty("--label-width", `${(count > 1 ? 50 : 42) / count}vw`);
    for (const cell of columns.flat()) cell.classList.add("row-label");
    let left = 0;
    for (const cells of columns) {
      for (const cell of cells) cell.style.left = `${left}px`;
      left += cells[0].offsetWidth;
    }
  }

  const markRest = (box) => box.classList.toggle("more", box.scrollLeft + box.clientWidth < box.scrollWidth - 2);

  const scrolls = (box) => box.scrollWidth > box.clientWidth + 1;
  const tables = all(".table-scroll > table, .pst-scrollable-table-container > table:not(.ledger)");
  for (const { parentElement: box } of tables) {
    box.before(create("div", { className: "scroll-hint", textContent: "Scroll sideways for more columns →", hidden: true }));
    box.addEventListener("scroll", () => markRest(box), { passive: true });
  }

  function fitTables() {
    const positions = tables.map((table) => table.parentElement.scrollLeft);
    for (const cell of all(".row-label")) cell.classList.remove("row-label");
    tables.filter((table) => scrolls(table.parentElement)).forEach(pinRowLabels);
    const scrolling = tables.map((table) => scrolls(table.parentElement));
    tables.forEach(({ parentElement: box }, i) => (box.previousElementSibling.hidden = !scrolling[i]));
    tables.forEach(({ parentElement: box }, i) => {
      box.scrollLeft = positions[i];
      markRest(box);
    });
  }

  function fit() {
    fitFormulas();
    fitTables();
  }

  const CODE = ".cell_input, .highlight-python, .highlight-sh, .highlight-bash";
  for (const text of all(":is(.cell_output, .highlight-text, .highlight-console) pre")) {
    text.classList.toggle("columns", !text.closest(CODE) && /\S {2,}\S/.test(text.textContent));
  }

  // Each line of code becomes a block, so that its wrapped part stays to the right of its indentation.
  for (const code of all(`:is(${CODE}) pre`)) {
    const indents = code.textContent.split("\n").map((line) => line.search(/\S|$/) + 2);
    code.innerHTML = code.innerHTML.split(/(?<=\n)/)
      .map((line, i) => `<span class="line" style="--indent: ${indents[i]}ch">${line}</span>`).join("");
  }

  // Keeps each match in the element's text on one line.
  function keepWhole(element, pattern) {
    const texts = [element, ...all("*", element)].flatMap((part) => [...part.childNodes]).filter((node) => node instanceof Text);
    for (const text of texts) {
      for (const { 0: match, index } of [...text.data.matchAll(pattern)].reverse()) {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + match.length);
        range.surroundContents(create("span", { className: "whole" }));
      }
    }
  }

  // A line does not break inside a short name, a flag or an interval, nor between a formula and its comma.
  for (const code of all("code.literal")) keepWhole(code, /(?<!\S)\S{1,22}(?!\S)/g);
  for (const shell of all(":is(.highlight-sh, .highlight-bash, .highlight-console) pre")) keepWhole(shell, /(?<!\S)-[\w-]+/g);
  for (const paragraph of all("p")) keepWhole(paragraph, /\[[−+]?[\d.]+, [−+]?[\d.]+\]/g);
  for (const formula of all("span.math")) {
    const punctuation = formula.nextSibling?.data?.match(/^[.,;:?)]+/)?.[0];
    if (!punctuation) continue;
    formula.nextSibling.deleteData(0, punctuation.length);
    const both = create("span", { className: "whole" });
    formula.replaceWith(both);
    both.append(formula, punctuation);
  }

  // A note goes under its number. On a phone, so does the number's interval or spread.
  for (const cell of all("td.short")) {
    cell.innerHTML = cell.innerHTML.replace(/ (?=[[±])/, ' <br class="on-phones">').replace(/(?<=[\d\]]) (?=\()/, "<br>");
  }

  function enlarge(image) {
    const close = create("button", { type: "button", textContent: "Close" });
    const large = create("img", { src: image.currentSrc, alt: image.alt });
    large.style.width = `${Math.max(0.8 * image.naturalWidth, 1.3 * image.clientWidth)}px`;
    const dialog = create("dialog", { className: "enlarged", ariaLabel: "Enlarged figure" });
    dialog.append(close, large);
    dialog.addEventListener("click", () => dialog.close());
    // The enlarged figure is a step in the history, so that Back closes it and stays on the page.
    history.pushState({ enlarged: true }, "");
    addEventListener("popstate", () => dialog.close(), { once: true });
    dialog.addEventListener("close", () => {
      dialog.remove();
      if (history.state?.enlarged) history.back();
    });
    document.body.append(dialog);
    dialog.showModal();
  }

  for (const image of all(".cell_output img")) {
    const button = create("button", { type: "button", className: "enlarge", title: "Enlarge" });
    image.replaceWith(button);
    button.append(image, create("span", { textContent: "Tap to enlarge", ariaHidden: "true" }));
    button.addEventListener("click", () => enlarge(image));
  }

  // On a phone, the page's contents are a drawer that would cover the section just chosen.
  const drawer = document.getElementById("pst-secondary-sidebar-modal");
  drawer?.addEventListener("click", ({ target }) => target.closest("a") && drawer.close());

  // Unfolds the link's target. An anchor just above a fold stands for that fold.
  function showTarget() {
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
    if (!target) return;
    for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    if (target.matches(".anchor") && target.nextElementSibling?.matches("details.fold")) target.nextElementSibling.open = true;
    target.scrollIntoView({ behavior: "instant" });
  }

  // From disk, a browser shows a linked notebook as JSON. The build leaves its text in a script beside it.
  for (const link of all('a[href*="_sources/"][href$=".ipynb"]', document)) {
    link.download = link.pathname.split("/").pop();
    if (location.protocol !== "file:") continue;
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const save = (text) => {
        const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
        create("a", { href, download: link.download }).click();
      };
      document.head.append(create("script", { src: `${link.href}.js`, save }));
    });
  }

  // Paper is white, so a page prints in the light theme.
  const root = document.documentElement;
  let theme;
  addEventListener("beforeprint", () => {
    theme ??= root.dataset.theme;
    root.dataset.theme = "light";
  });
  addEventListener("afterprint", () => {
    root.dataset.theme = theme;
    theme = undefined;
  });

  // Typesetting moves everything below a formula, so the target is found again, unless the reader has moved on.
  let moved = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  for (const event of ["wheel", "touchmove", "keydown", "mousedown"]) {
    addEventListener(event, () => (moved = true), { once: true, passive: true });
  }
  addEventListener("hashchange", showTarget);
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    fit();
    if (!moved) showTarget();
    new ResizeObserver(() => requestAnimationFrame(fit)).observe(article);
    root.dataset.fitted = "";
  });
})();
