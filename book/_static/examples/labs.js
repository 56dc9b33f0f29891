// Links each lab to the book's JupyterLite. That cannot start from disk, where it would show an empty page.
for (const download of document.querySelectorAll(".lab-links[data-opens]")) {
  const link = Object.assign(document.createElement("a"), { href: download.dataset.opens, textContent: "Open this lab in your browser" });
  const why = "This page was opened from disk. A lab runs in the browser only when the book is on a web server.";
  const line = document.createElement("p");
  line.append(location.protocol === "file:" ? why : link);
  download.before(line);
}
