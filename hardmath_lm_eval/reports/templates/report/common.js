"use strict";
// Text enters the page as text nodes, or as a formula that formula.js has cleaned. Nothing sets innerHTML.
const byId = (id) => document.getElementById(id);
const inFigures = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${inFigures(number)} ${noun}${number === 1 ? "" : "s"}`;
const inWords = (mark) => mark.replace("_", " ");
const mean = (numbers) => sum(numbers) / numbers.length;

/** Neumaier's sum, which keeps what rounding drops, so that a mean is the one that Python's fmean gives. */
function sum(numbers) {
  let [total, dropped] = [0, 0];
  for (const number of numbers) {
    const next = total + number;
    dropped += Math.abs(total) >= Math.abs(number) ? total - next + number : number - next + total;
    total = next;
  }
  return total + dropped;
}

/** As reports/tables.py writes it: a tie goes to the even digit, and zero has no sign. */
function percent(share, isSigned = false) {
  const size = Math.abs(100 * share);
  const text = (size % 1 === 0.25 ? size - 0.01 : size).toFixed(1);
  return text === "0.0" ? text : (share < 0 ? "-" : isSigned ? "+" : "") + text;
}

/** `element("a.tag.right", {href}, ...children)`. The attributes may be left out, and false children are. */
function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) if (value !== null) made.setAttribute(key, value);
  }
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

async function unpack(packed) {
  let bytes = Uint8Array.fromBase64?.(packed);
  if (!bytes) {
    const letters = atob(packed);
    bytes = new Uint8Array(letters.length);
    for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
  }
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  writer.write(bytes).then(() => writer.close()).catch(() => {}); // the reader reports any damage
  return new Response(inflater.readable).arrayBuffer();
}

const unpackText = async (packed) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(await unpack(packed));

/** Where the clipboard is barred, as in a sandboxed frame, the text is shown ready to be copied. */
async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), 1500);
  } catch {
    byId("copy-text").value = text;
    byId("copy-dialog").showModal();
    byId("copy-text").select();
  }
}
