// Repairs to Sphinx's search: the place that teaches a thing comes first, and snippets hold no TeX or Python.
(() => {
  const KINDS = "theorem|lemma|corollary|proposition|equation|figure|table";
  const NUMBER = String.raw`(?:[a-z]\.)?\d+(?:\.\d+)?`;
  const NAMED = new RegExp(String.raw`\b(${KINDS})\s*(${NUMBER})\b`);
  const BARE = new RegExp(`^()(${NUMBER})$`);

  const escaped = (textContent) => Object.assign(document.createElement("span"), { textContent }).innerHTML;

  function numbered(query) {
    const words = query.toLowerCase().trim();
    const [, kind, number] = words.match(NAMED) ?? words.match(BARE) ?? [];
    return SEARCH_PLACES.numbered.filter((result) => result.number === number && (!kind || result.kind === kind))
      .sort((a, b) => words.includes(b.paper) - words.includes(a.paper))
      .map((result) => {
        const name = `${result.kind[0].toUpperCase()}${result.kind.slice(1)} ${number.toUpperCase()}`;
        return [result.page, `${name} of ${result.of}`, `#${result.anchor}`, escaped(result.chapter), 1000, result.page];
      });
  }

  // The chapters that define the term, with or without its hyphens and its plural.
  function defining(query) {
    const key = (term) => term.toLowerCase().split(/[\s–-]+/).filter(Boolean).map((word) => word.replace(/s$/, "")).join(" ");
    const terms = Object.entries(SEARCH_PLACES.terms).filter(([term]) => key(term) === key(query));
    return terms.flatMap(([, places]) => places)
      .map((place) => [place.page, escaped(place.chapter), `#${place.anchor}`, null, 500, place.page]);
  }

  // Chapters, then the manual, then the API reference. A query that is written as code keeps Sphinx's order.
  function byKind(results, query) {
    const rank = ([page]) => (page === "notebooks/ledger" ? 1 : page.startsWith("notebooks/") ? 2 : page === "book/api" ? 0 : 1);
    return /\w[._]\w|[a-z][A-Z][a-z]|--/.test(query) ? results : results.sort((a, b) => rank(a) - rank(b));
  }

  // Sphinx has no phrases, and would demand every word of a question.
  const QUESTION = /^(?:what(?:['’]s| is| are| does)|how (?:do I|to)|define|explain)\s+(?:(?:an?|the)\s+)?/i;
  const runQuery = Search.query;
  Search.query = (typed) => {
    const bare = typed.replace(/["“”?]|(?<!\w)['‘’]|['‘’](?!\w)/g, "").trim();
    return runQuery(bare.replace(QUESTION, "").replace(/ mean$/, "") || typed);
  };

  // Sphinx shows its list of results from the end.
  const performSearch = Search._performSearch;
  Search._performSearch = (query, ...terms) => {
    const first = [...numbered(query), ...defining(query)];
    const rest = performSearch(query, ...terms).filter(([page]) => !first.some(([taken]) => taken === page));
    return [...byKind(rest, query), ...first.reverse()];
  };

  const htmlToText = Search.htmlToText;
  Search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    const article = page.querySelector("article");
    article.querySelectorAll("pre, .cell_input, details.hide, .sources, table.results").forEach((part) => part.remove());
    for (const formula of article.querySelectorAll(".math")) {
      const tex = formula.textContent.trim().slice(2, -2);
      formula.textContent = /[\\{}^_]/.test(tex) ? "…" : tex;
    }
    return htmlToText(`<main role="main">${article.innerHTML}</main>`, anchor);
  };
})();
