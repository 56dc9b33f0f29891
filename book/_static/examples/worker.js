// Runs Python away from the page, which stays responsive and can end this worker at any time.
// The first message holds the page's cells. Each later one asks for a run.

// Reports the bytes of every download as they arrive, those that Pyodide starts included.
function countDownloads() {
  const fetchUncounted = self.fetch;
  let bytes = 0;
  let reported = 0;
  const counter = () => new WritableStream({
    write(chunk) {
      bytes += chunk.length;
      if (bytes - reported < 200_000) return; // each report makes the page repaint
      reported = bytes;
      postMessage({ bytes });
    },
  });
  self.fetch = async (...request) => {
    const response = await fetchUncounted(...request);
    response.clone().body?.pipeTo(counter()).catch(() => {}); // the real reader meets the same error
    return response;
  };
}

async function download(name) {
  const response = await fetch(name);
  if (!response.ok) throw new Error(`${name} gave status ${response.status}`);
  return response;
}

async function start(cells) {
  countDownloads();
  const { address, packages } = await (await download("pyodide.json")).json();
  const indexURL = new URL(address, location.href).href;
  const { loadPyodide } = await import(`${indexURL}pyodide.mjs`);
  const [pyodide, library] = await Promise.all([
    loadPyodide({ indexURL, packages, stdin: () => null }),
    download("library.zip").then((response) => response.arrayBuffer()),
  ]);
  const absent = packages.find((name) => !(name in pyodide.loadedPackages));
  if (absent) throw new Error(`${absent} could not be fetched`);
  pyodide.FS.writeFile("/library.zip", new Uint8Array(library));
  pyodide.pyimport("sys").path.append("/library.zip");
  const { Session } = pyodide.pyimport("properlabels.book.examples.session");

  let session = Session(pyodide.toPy(cells));
  session.import_modules(); // while the reader is still typing
  return ({ sources, target, fresh }) => {
    if (fresh) session = Session(pyodide.toPy(cells));
    for (const result of session.run(pyodide.toPy(sources), target)) {
      postMessage({ result: result.toJs({ dict_converter: Object.fromEntries }) });
      result.destroy();
    }
  };
}

let run;
onmessage = async ({ data }) => {
  try {
    if (run) run(data);
    else run = await start(data);
    postMessage({ done: true });
  } catch (error) {
    postMessage({ failure: String(error?.message ?? error) });
  }
};
