// Offers to edit and run each cell, and keeps the page's outputs in step with the reader's edits.
(() => {
  const { Cell, Python, create, button, typeset } = window.Examples;
  const settings = JSON.parse(document.getElementById("example-cells").textContent);
  const INSTALL = new URL("../../book/start.html#run-a-chapter", document.currentScript.src);
  const FROM_DISK = location.protocol === "file:";
  const notebookLink = () => create("a", { href: INSTALL }, "run the notebook");

  // A hidden cell that shows nothing has no place in the page, and nor has a cell of imports.
  const cells = new Map();
  settings.cells.forEach((described, number) => {
    const element = document.querySelector(`.cell.example-${number}`);
    if (element && described.kind !== "check") cells.set(number, new Cell(element, described));
  });

  let python;
  let running = false;
  let active; // the cell that the reader last used, under which the status stands
  const reached = new Set(); // the cells that the present run has dealt with

  const words = create("div", { role: "status" });
  const progress = create("progress", { max: settings.megabytes, value: 0, ariaLabel: "Fetching Python" });
  const fetched = create("span");
  const loading = create("div", { className: "example-loading", hidden: true }, progress, fetched);
  const status = create("div", { className: "example-status" }, words, loading);
  const say = (...parts) => words.replaceChildren(...parts);

  function activate(cell) {
    if (active !== cell) cell.bar.after(status);
    active = cell;
  }

  function showBytes(bytes) {
    progress.value = bytes / 1e6;
    fetched.textContent = `${Math.round(bytes / 1e6)} of at most ${settings.megabytes} MB`;
  }

  function startPython() {
    if (python) return python.started;
    const own = (python = new Python(settings.cells, showBytes));
    showBytes(0);
    loading.hidden = false;
    own.started.then(
      () => {
        loading.hidden = true;
        document.documentElement.classList.add("example-fetched");
        if (!running) say("Python is ready.");
      },
      (error) => {
        if (error.name === "AbortError") return;
        endPython();
        say(`Python could not be loaded (${error.message}). Check your connection and press Run again, or `, notebookLink(), ".");
      },
    );
    return own.started;
  }

  function endPython() {
    python?.end();
    python = undefined;
    loading.hidden = true;
  }

  function setRunning(now) {
    running = now;
    for (const cell of cells.values()) if (cell.runButton) cell.runButton.textContent = now ? "Stop" : "Run";
  }

  function place({ cell: number, ran, outputs }) {
    const cell = cells.get(number);
    if (!cell) return;
    reached.add(cell);
    if (cell.kind !== "code") cell.keep("To see yours, ", notebookLink(), ".");
    else if (ran) cell.show(outputs);
    else cell.keep("It needs an earlier cell, which did not run.");
  }

  // The text's words are Markdown, with formulas between dollar signs.
  function quote(text) {
    const plain = text.replace(/\{\{.*?\}\}/g, "…").split("$");
    return create("li", {}, "“", ...plain.map((part, i) => (i % 2 ? create("span", { className: "math" }, `\\(${part}\\)`) : part.replaceAll("*", ""))), "”");
  }

  function report([own, ...others]) {
    const failed = (result) => result.outputs.some((output) => output.kind === "error");
    if (!own.ran) return say("This cell needs an earlier one, which failed or cannot run here.");
    if (failed(own)) return say("The cell failed. Its error is below.");
    const rerun = others.filter((result) => result.ran && cells.get(result.cell)?.kind === "code");
    const parts = ["Done."];
    if (rerun.length) parts.push(` Your edits also reran ${rerun.length === 1 ? "one other cell" : `${rerun.length} other cells`}.`);
    if (rerun.some(failed)) parts.push(` ${rerun.filter(failed).length} failed, with the error under the cell.`);
    if ([...cells.values()].some((cell) => cell.source !== cell.published)) parts.push(" The text keeps the book's numbers.");
    const contradicted = others.flatMap((result) => result.contradicted);
    if (contradicted.length) parts.push(" With yours, these words of it fail their checks:", create("ul", {}, ...contradicted.map(quote)));
    say(...parts);
    typeset(words);
  }

  // A run has ended early. No cell that it did not reach may seem to show the result of the edits.
  function abandon(reason) {
    endPython();
    for (const cell of cells.values()) {
      if (!reached.has(cell) && (cell.isLive || cell === active)) cell.keep("The run ended before this cell had finished.");
    }
    say(`${reason} Your edits are kept, and the next run starts Python again.`);
  }

  async function run(target) {
    if (running) return;
    activate(cells.get(target));
    setRunning(true);
    reached.clear();
    const sources = settings.cells.map(({ source }, number) => cells.get(number)?.source ?? source);
    say("Loading Python…");
    // If Python does not start, `startPython` says why.
    if (await startPython().then(() => true, () => false)) {
      say("Running…");
      for (const cell of cells.values()) cell.wait();
      const results = [];
      try {
        await python.run(sources, target, (result) => {
          results.push(result);
          place(result);
        });
        for (const cell of cells.values()) if (!reached.has(cell)) cell.restore();
        report(results);
      } catch (error) {
        if (error.name !== "AbortError") abandon(`Python broke down (${error.message}).`);
      }
    }
    setRunning(false);
  }

  function reset(from) {
    if (running) endPython();
    python?.forget();
    for (const [number, cell] of cells) {
      cell.restore();
      if (cell.editor) offer(number, cell);
    }
    activate(from);
    say("The page shows the book's code and numbers again.");
    from.bar.querySelector("button").focus();
  }

  function edit(number, cell) {
    if (!running) activate(cell);
    if (FROM_DISK) {
      return say(
        "This page was opened from disk, and a browser lets no such page start Python. Run ",
        create("code", {}, "python3 -m http.server --bind 127.0.0.1"),
        " in the book's folder ", create("code", {}, "html"), ", and open the address that it prints.",
      );
    }
    cell.runButton = button(running ? "Stop" : "Run", () => (running ? abandon("Stopped.") : run(number)));
    cell.runButton.className = "example-main";
    cell.setBar(create("span", { className: "example-keys" }, "Shift+Enter runs"), cell.runButton, button("Reset page", () => reset(cell)));
    cell.edit(() => run(number));
    if (!running) say(python ? "" : "Loading Python. You can edit meanwhile.");
    startPython();
  }

  function offer(number, cell) {
    cell.closeEditor();
    const start = button("Edit and run", () => edit(number, cell));
    if (cell.published.includes("# try your own")) start.className = "example-main";
    const needs = FROM_DISK ? "Needs a web server" : `Fetches Python, up to ${settings.megabytes} MB`;
    const cost = create("span", { className: "example-cost", id: `example-cost-${number}` }, needs);
    start.setAttribute("aria-describedby", cost.id);
    cell.setBar(cost, start);
  }

  for (const [number, cell] of cells) {
    if (cell.kind === "code") offer(number, cell);
    if (cell.kind === "torch") cell.setBar(create("span", {}, "This cell needs PyTorch, which a browser does not have. To change it, ", notebookLink(), "."));
  }
})();
