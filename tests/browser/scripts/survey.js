// What the page holds.
() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const prose = document.querySelector("article").cloneNode(true);
  prose.querySelectorAll("pre, code, mjx-container, script").forEach((part) => part.remove());
  return {
    text: document.querySelector("article").textContent,
    prose: prose.textContent,
    formulas: all("article .math").length,
    unrendered: all("article .math:not(:has(mjx-container)), mjx-merror, mjx-mtext[style*=red]")
      .map((formula) => formula.textContent),
    verdictEdge: Math.max(0, ...all(".verdict").map((verdict) => verdict.getBoundingClientRect().right)),
    ids: all("[id]").map((element) => element.id),
    links: all("a[href]").map((link) => link.href),
    ledger: all("table.ledger a, .verdict a").map((link) => link.href),
    numbered: all("article td a").filter((link) => /^(Figure|Table)\s\d+$/.test(link.textContent))
      .map((link) => link.href),
    citations: all(".bibtex-citation a").map((link) => ({ text: link.textContent, url: link.href })),
    references: Object.fromEntries(all(".citation").map((entry) => [entry.id, entry.firstElementChild.textContent])),
    images: all("article img").map((image) => ({ url: image.src, alt: image.alt, drawn: image.naturalWidth > 0 })),
    downloads: all(".sources a[download]").map((link) => link.href),
    shown: all(".cell_output img, table.results, .interactive").length,
    sources: all(".sources").map((line) => ({
      notebook: line.querySelector("a").href,
      records: [...line.querySelectorAll("a.record")].map((link) => link.href),
      command: line.querySelector("pre").textContent,
    })),
  };
}
