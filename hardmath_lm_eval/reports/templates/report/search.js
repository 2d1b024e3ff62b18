"use strict";
// The search of every response's whole text. Workers unpack and read it, so that typing never waits.
const KEPT_BYTES = 640e6; // of unpacked text, for the next key; they are given back when the search is cleared
// What is written but not shown: the signs around a formula, braces, emphasis and spacing.
const UNSHOWN = String.raw`[$*\x60{}~]|\\(?:[()[\],;! ]|text[a-z]{0,2}|math[a-z]{2,3}|emph|left|right|boxed)|\\(?=[$%#&_])`;
const COMMANDS = {
  α: "alpha", β: "beta", γ: "gamma", δ: "delta", ε: "(?:var)?epsilon", ϵ: "epsilon", θ: "theta", λ: "lambda", μ: "mu", π: "pi", σ: "sigma",
  φ: "(?:var)?phi", ω: "omega", "≤": "leq?", "≥": "geq?", "≠": "neq?", "≈": "approx", "×": "times", "⋅": "cdot", "±": "pm", "∞": "infty", "→": "to",
};
const SPELLINGS = new Map([
  ["−", "[-−]"],
  ["$", String.raw`\\?\$`],
  ...Object.entries(COMMANDS).map(([sign, command]) => [sign, String.raw`(?:${sign}|\\${command})`]),
]);
const query = () => (address.state.q ?? "").trim();
const queryPattern = () => (query() ? patternOf(query()) : null);
let scan = null;
let readers = [];

/** It finds the text in any case, as it is written or as it is shown: "are 9 ways" finds "are $9$ ways". */
function patternOf(text) {
  const isWord = (token) => /^[a-z\d]/i.test(token);
  const literal = (token) => SPELLINGS.get(token) ?? token.replace(/[\\^*+?.()[\]{}|]/g, "\\$&");
  const anything = String.raw`(?:\s|${UNSHOWN}){0,40}`;
  let [source, before] = ["", ""];
  for (const [, space, token] of text.matchAll(/(\s*)([a-z]+|\d+(?:[.,]\d+)*|\S)/gi)) {
    // Each gap is bounded, and none comes before a sign that it could swallow, so no text makes the search slow.
    if (before && /[$*`{}~\\]/.test(token)) source += String.raw`\s{0,40}`;
    else if (isWord(before) && isWord(token)) source += `(?:${UNSHOWN}){0,8}${space ? String.raw`[\s~]${anything}` : ""}`;
    else if (before && before !== "\\") source += anything;
    source += literal(token);
    before = token;
  }
  return new RegExp(source, "i");
}

/** What a worker runs. It answers with the places in the chunk of the responses that match. */
function serveSearches(room) {
  const kept = new Map();
  onmessage = async ({ data: { name, packed, pattern }, ports: [port] }) => {
    try {
      const bytes = kept.get(name) ?? (await unpack(packed));
      if (!kept.has(name) && (room -= bytes.byteLength) >= 0) kept.set(name, bytes);
      const text = new TextDecoder().decode(bytes);
      const parts = pattern.test(text) ? text.split("\0") : [];
      port.postMessage({ isKept: kept.has(name), hits: parts.flatMap((part, at) => (pattern.test(part) ? at >> 1 : [])) });
    } catch {
      port.postMessage({});
    }
  };
}

class Reader {
  constructor(chunks, room) {
    const source = URL.createObjectURL(new Blob([`${unpack}\n(${serveSearches})(${room})`], { type: "text/javascript" }));
    Object.assign(this, { chunks, worker: new Worker(source), kept: new Set() });
  }

  /** Undefined where the chunk is missing or damaged. */
  async search({ name }, pattern) {
    const packed = this.kept.has(name) ? null : await packedChunk(name).catch(() => "");
    const { port1, port2 } = new MessageChannel();
    this.worker.postMessage({ name, packed, pattern }, [port2]);
    const { data } = await new Promise((resolve) => (port1.onmessage = resolve));
    port1.close();
    if (data.isKept) this.kept.add(name);
    return data.hits;
  }
}

function startReaders() {
  const chunks = store.runs.flatMap((run) => run.chunks);
  const length = Math.min(navigator.hardwareConcurrency, 8, chunks.length);
  readers = Array.from({ length }, (_, place) => new Reader(chunks.filter((_, at) => at % length === place), KEPT_BYTES / length));
}

class Scan {
  constructor(text, run) {
    const isWanted = (chunk) => !run || chunk.run.name === run;
    Object.assign(this, { text, run, done: 0, unread: 0, stopped: false });
    this.hits = new Map(store.runs.map((each) => [each, new Set()]));
    this.queues = readers.map((reader) => reader.chunks.filter(isWanted));
    this.total = this.queues.flat().length;
  }

  get finished() {
    return this.done === this.total;
  }

  start(progressed) {
    const pattern = patternOf(this.text);
    let due = performance.now() + 500;
    const work = async (reader, waiting) => {
      for (const chunk of waiting) {
        const hits = await reader.search(chunk, pattern);
        if (this.stopped) return;
        if (!hits) this.unread += chunk.end - chunk.start;
        for (const at of hits ?? []) this.hits.get(chunk.run).add(chunk.start + at);
        this.done += 1;
        if (!this.finished && performance.now() < due) continue;
        const start = performance.now();
        progressed();
        due = start + Math.max(500, 10 * (performance.now() - start)); // Drawing takes a tenth of the time at most.
      }
    };
    readers.forEach((reader, place) => {
      const waiting = this.queues[place].values();
      for (let turn = 0; turn < 3; turn++) work(reader, waiting); // One is searched while the others wait for the disk.
    });
  }
}

/** Starts the search that the address asks for, unless it is under way. */
function keepScanning() {
  const text = address.state.in === "problems" ? "" : query();
  if (scan?.text === text && scan.run === address.state.run) return;
  if (scan) scan.stopped = true;
  if (!text) for (const reader of readers.splice(0)) reader.worker.terminate();
  else if (!readers.length) startReaders();
  scan = text ? new Scan(text, address.state.run) : null;
  scan?.start(() => address.changed({}));
}
