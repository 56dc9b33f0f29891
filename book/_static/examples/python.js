// The page's handle on the worker that runs Python. Nothing is fetched until one is made.
(() => {
  const WORKER = new URL("worker.js", document.currentScript.src);

  class Python {
    #worker = new Worker(WORKER, { type: "module" });
    #request;
    #fresh = false;

    // `onBytes` hears how much has been fetched so far. `started` settles when cells can be run.
    constructor(cells, onBytes) {
      this.#worker.onmessage = ({ data }) => {
        if (data.bytes) onBytes(data.bytes);
        else if (data.result) this.#request.onResult(data.result);
        else if (data.done) this.#request.resolve();
        else this.#request.reject(new Error(data.failure));
      };
      this.#worker.onerror = (event) => this.#request.reject(new Error(event.message ?? "its script did not load"));
      this.started = this.#ask(cells);
    }

    #ask(message, onResult) {
      this.#worker.postMessage(message);
      return new Promise((resolve, reject) => (this.#request = { resolve, reject, onResult }));
    }

    // Runs the cell `target` and those that the edits bear on. `onResult` hears of each in turn.
    run(sources, target, onResult) {
      const message = { sources, target, fresh: this.#fresh };
      this.#fresh = false;
      return this.#ask(message, onResult);
    }

    // Makes the next run use no earlier result.
    forget() {
      this.#fresh = true;
    }

    // To interrupt Python and keep it alive needs headers that a static host does not send, so it is ended.
    end() {
      this.#worker.onmessage = null;
      this.#worker.terminate();
      this.#request.reject(new DOMException("Python was stopped.", "AbortError"));
    }
  }

  (window.Examples ??= {}).Python = Python;
})();
