// JupyterLite cannot start from disk, and would show only an empty page.
if (location.protocol === "file:") {
  for (const link of document.querySelectorAll("a.opens-lab")) {
    link.replaceWith("This page was opened from disk. A lab runs in the browser only when the book is on a web server.");
  }
}
