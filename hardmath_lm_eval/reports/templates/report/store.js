"use strict";
// The index and the texts, as reports/page_data.py packs them.
const KEPT_CHUNKS = 16; // of about 4 MB each
const store = { bits: {} };
const unpackedChunks = new Map();
const arrivedChunks = new Map();

/** An entry is one run's samples of one problem. Each sample is a place in the run's columns. */
async function loadIndex() {
  const { marks, problems, runs, ...rest } = JSON.parse(await unpackText(byId("index").textContent));
  Object.assign(store, { problems, runs }, rest);
  marks.forEach((mark, place) => (store.bits[mark] = 1 << place));
  const taken = new Map();
  for (const problem of problems) {
    taken.set(problem.id, (taken.get(problem.id) ?? 0) + 1);
    problem.address = problem.id + (taken.get(problem.id) > 1 ? `~${taken.get(problem.id)}` : "");
    Object.assign(problem, { entries: [], paired: [] });
  }
  for (const run of runs) {
    let start = 0;
    run.chunks = run.chunks.map(([name, size]) => ({ name, run, start, end: (start += size) }));
    run.entries = run.entries.map((entry) => withSamples({ ...entry, run, problem: problems[entry.problem] }, entry.samples));
    run.sets = new Set(run.entries.map((entry) => entry.set));
    for (const entry of run.entries) entry.problem.entries.push(entry);
    pairVersions(run);
  }
  for (const problem of problems) {
    const sets = [...new Set(problem.entries.flatMap(({ run, samples }) => samples.map((place) => tagsOf(run, place))))];
    problem.tags = sets[0].filter((tag) => sets.every((set) => set.includes(tag))); // the rest belong to responses
    problem.searched = [problem.id, ...problem.otherIds ?? [], problem.entries[0].part, problem.text, problem.truth, ...problem.tags].join("\0");
  }
}

function withSamples(entry, samples) {
  const { scores, marks } = entry.run;
  const right = samples.filter((place) => marks[place] & store.bits.right).length;
  return Object.assign(entry, { samples, right, score: mean(samples.map((place) => scores[place])) });
}

/** A problem that the run has in several versions gets an entry that knows them all, its own among them. */
function pairVersions(run) {
  const entryAt = new Map(run.entries.map((entry) => [entry.samples[0], entry]));
  for (const { versions: places, subsets } of run.pairings) {
    const versions = [];
    for (const [version, samples] of Object.entries(places)) versions.push(withSamples({ ...entryAt.get(samples[0]), version, versions, subsets }, samples));
    for (const entry of versions) entry.problem.paired.push(entry);
  }
}

const tagsOf = (run, place) => store.tagSets[run.tagSets[place]];
const marksOf = (run, place) => Object.keys(store.bits).filter((mark) => run.marks[place] & store.bits[mark]);

function receiveChunk(name, packed) {
  arrivedChunks.set(name, packed);
}

function packedChunk(name) {
  if (!store.folder) return Promise.resolve(byId(`chunk-${name}`).textContent);
  return new Promise((resolve, reject) => {
    const script = element("script", { src: `${encodeURIComponent(store.folder)}/${name}.js` });
    script.onload = script.onerror = () => {
      script.remove();
      arrivedChunks.has(name) ? resolve(arrivedChunks.get(name)) : reject(new Error(name));
      arrivedChunks.delete(name);
    };
    document.head.append(script);
  });
}

function chunkText({ name }) {
  const text = unpackedChunks.get(name) ?? packedChunk(name).then(unpackText);
  unpackedChunks.delete(name);
  unpackedChunks.set(name, text); // so the first is the one unused for longest
  if (unpackedChunks.size > KEPT_CHUNKS) unpackedChunks.delete(unpackedChunks.keys().next().value);
  text.catch(() => unpackedChunks.delete(name));
  return text;
}

async function responseText(run, place) {
  const chunk = run.chunks.find(({ end }) => place < end);
  const at = 2 * (place - chunk.start);
  const [trace, reply] = (await chunkText(chunk)).split("\0", at + 2).slice(at);
  return { trace, reply };
}

const missingTexts = () =>
  store.folder
    ? `The responses' texts are in the folder ${store.folder}, which must lie beside this page. Put it back, or run hardmath report again.`
    : "The texts in this page are damaged. Run hardmath report again.";
