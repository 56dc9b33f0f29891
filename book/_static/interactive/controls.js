// What the interactive figures share. These are plain scripts, because modules do not load from file://.
"use strict";

const ProperLabels = (() => {
  const SVG = "http://www.w3.org/2000/svg";
  // After Back, a browser would restore the controls' last values without telling the figure.
  const UNRESTORED = { autocomplete: "off" };

  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  function attach(parent, element, attributes = {}, text = "") {
    element.textContent = text;
    return parent.appendChild(set(element, attributes));
  }

  const html = (parent, tag, ...rest) => attach(parent, document.createElement(tag), ...rest);
  const svg = (parent, tag, ...rest) => attach(parent, document.createElementNS(SVG, tag), ...rest);

  function segment(line, [x1, y1], [x2, y2]) {
    return set(line, { x1, y1, x2, y2 });
  }

  /** Replace each `show.interactive(name)` by a drawing and a panel, which `build` fills. */
  function figure(name, build) {
    for (const root of document.querySelectorAll(`.interactive[data-figure="${name}"]`)) {
      root.replaceChildren();
      const drawing = svg(root, "svg", { viewBox: "0 0 340 330", role: "group" });
      set(drawing, { "aria-label": root.dataset.alt });
      const panel = html(root, "div");
      build({ root, drawing, panel, settings: JSON.parse(root.dataset.settings) });
      button(panel, "Download SVG", () => download(drawing, `${name}.svg`));
    }
  }

  /** Save the drawing as it stands, with the styles that it has from the page. */
  function download(drawing, name) {
    const STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "opacity", "font", "text-anchor"];
    const copy = drawing.cloneNode(true);
    const copies = copy.querySelectorAll("*");
    drawing.querySelectorAll("*").forEach((part, i) => {
      const computed = getComputedStyle(part);
      for (const style of STYLES) copies[i].style.setProperty(style, computed.getPropertyValue(style));
    });
    copy.style.background = getComputedStyle(document.body).backgroundColor;
    const file = new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" });
    set(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
  }

  /** A native range input, which brings its own keyboard and touch handling. */
  function slider(panel, name, title, attributes, changed) {
    const label = html(panel, "label", { class: "slider" });
    html(label, "span", {}, title);
    const shown = html(label, "b", { "aria-hidden": "true" });
    const input = html(label, "input", { type: "range", name, ...UNRESTORED, ...attributes });
    input.addEventListener("input", () => changed(Number(input.value)));
    return {
      input,
      show(text) {
        shown.textContent = text;
        set(input, { "aria-valuetext": text });
      },
    };
  }

  /** A slider over a list of values. It keeps the chosen one in `state[name]`. */
  function stepper(panel, state, name, title, values, words, changed) {
    const attributes = { min: 0, max: values.length - 1, value: values.indexOf(state[name]) };
    const control = slider(panel, name, title, attributes, (index) => {
      state[name] = values[index];
      control.show(words(state[name]));
      changed();
    });
    control.show(words(state[name]));
  }

  function menu(panel, state, name, title, options, changed) {
    const select = html(html(panel, "label", { class: "menu" }, title), "select", { name, ...UNRESTORED });
    for (const [value, text] of Object.entries(options)) html(select, "option", { value }, text);
    select.value = state[name];
    select.addEventListener("change", () => {
      state[name] = select.value;
      changed();
    });
  }

  function button(panel, title, pressed) {
    html(panel, "button", { type: "button" }, title).addEventListener("click", pressed);
  }

  function number(value, digits = 3) {
    if (value === Infinity) return "∞";
    return (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−"); // + 0 drops the sign of -0
  }

  /** A table of named rows. Returns a function that takes each row's numbers by name. */
  function readout(panel, headings, rows) {
    const table = html(panel, "table", { "aria-live": "polite" });
    if (headings.length) {
      const top = html(table, "tr");
      html(top, "td");
      for (const heading of headings) html(top, "th", { scope: "col" }, heading);
    }
    const cells = {};
    for (const [name, title] of Object.entries(rows)) {
      const row = html(table, "tr", { "data-row": name });
      html(row, "th", { scope: "row" }, title);
      cells[name] = Array.from({ length: headings.length || 1 }, () => html(row, "td"));
    }
    return (values, digits) => {
      for (const [name, row] of Object.entries(cells)) {
        [values[name]].flat().forEach((value, i) => (row[i].textContent = number(value, digits)));
      }
    };
  }

  /** Square axes over `[low, high]`. Returns the map from data to the drawing. */
  function axes(drawing, [low, high], ticks, across, up) {
    const share = (value) => (value - low) / (high - low);
    const at = (x, y) => [52 + 276 * share(x), 286 - 276 * share(y)];
    for (const tick of ticks) {
      segment(svg(drawing, "line", { class: "grid" }), at(tick, low), at(tick, high));
      segment(svg(drawing, "line", { class: "grid" }), at(low, tick), at(high, tick));
      svg(drawing, "text", { x: at(tick, low)[0], y: 303 }, tick);
      svg(drawing, "text", { x: 46, y: at(low, tick)[1] + 4, class: "end" }, tick);
    }
    svg(drawing, "text", { x: 190, y: 324 }, across);
    svg(drawing, "text", { transform: "translate(12 148) rotate(-90)" }, up);
    return at;
  }

  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
  const kl = (p, q) => Math.max(0, sum(p.map((x, j) => (x > 0 ? x * Math.log(x / Math.max(q[j], 0)) : 0))));

  return { set, html, svg, segment, figure, slider, stepper, menu, button, number, readout, axes, sum, clamp, kl };
})();
