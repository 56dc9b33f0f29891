// One cell of the page: its editor, its buttons, and the outputs that replace the book's.
(() => {
  function create(tag, properties, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  const button = (text, onclick) => create("button", { type: "button", onclick }, text);

  // MathJax is not asked for two things at once.
  let typesetting = Promise.resolve();
  function typeset(element) {
    typesetting = typesetting.then(() => MathJax.startup.promise).then(() => MathJax.typesetPromise([element])).catch(console.error);
  }

  function drawOutput({ kind, text }) {
    if (kind === "latex") return create("div", { className: "output math" }, `\\[${text}\\]`);
    return create("pre", { className: `example-${kind}` }, text);
  }

  class Cell {
    #live;
    #note;

    constructor(element, { source, kind }) {
      Object.assign(this, { element, kind, published: source });
      this.input = element.querySelector(".cell_input");
      this.output = element.querySelector(".cell_output");
    }

    get source() {
      return this.editor?.value ?? this.published;
    }

    get isLive() {
      return Boolean(this.#live);
    }

    // Sets the line of words and controls under the code.
    setBar(...children) {
      this.bar ??= this.input.appendChild(create("div", { className: "example-bar" }));
      this.bar.replaceChildren(...children);
    }

    // Puts an editor in the code's place, with the caret after the example's numbers.
    edit(onRun) {
      const editor = create("textarea", { className: "example-editor", value: this.published, ariaLabel: "Python code", spellcheck: false });
      for (const aid of ["autocapitalize", "autocorrect", "autocomplete"]) editor.setAttribute(aid, "off");
      const fit = () => {
        editor.style.minHeight = "";
        editor.style.minHeight = `${editor.scrollHeight + 2}px`;
      };
      editor.rows = 1;
      editor.addEventListener("input", fit);
      editor.addEventListener("keydown", (event) => {
        if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
        event.preventDefault();
        onRun();
      });
      this.editor = editor;
      this.input.prepend(editor);
      this.element.classList.add("example-editing");
      new ResizeObserver(() => requestAnimationFrame(fit)).observe(editor);
      fit();
      const caret = Math.max(this.published.search(/ *# try your own/), 0);
      editor.setSelectionRange(caret, caret);
      editor.focus();
    }

    closeEditor() {
      this.editor?.remove();
      this.editor = undefined;
      this.element.classList.remove("example-editing");
    }

    // Shows outputs that were computed in this page, and hides the book's.
    show(outputs) {
      this.restore();
      this.#live = create("div", { className: "example-output", role: "group", ariaLabel: "Output of your run" }, ...outputs.map(drawOutput));
      this.element.append(this.#live);
      this.element.classList.add("example-live");
      typeset(this.#live);
    }

    // Keeps the book's output, and says that it is the book's.
    keep(...reason) {
      this.restore();
      if (!this.output) return;
      const what = this.output.querySelector("img, .interactive") ? "figure" : this.output.querySelector("table") ? "table" : "output";
      this.#note = create("p", { className: "example-kept" }, `This ${what} shows the book's numbers, not yours. `, ...reason);
      this.output.before(this.#note);
    }

    // Dims an output from an earlier run until this run replaces it.
    wait() {
      this.#live?.classList.add("example-waiting");
    }

    restore() {
      if (this.#live) MathJax.typesetClear?.([this.#live]);
      this.#live?.remove();
      this.#note?.remove();
      this.#live = this.#note = undefined;
      this.element.classList.remove("example-live");
    }
  }

  Object.assign((window.Examples ??= {}), { Cell, create, button, typeset });
})();
