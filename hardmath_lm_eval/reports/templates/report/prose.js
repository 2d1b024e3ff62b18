"use strict";
// Markdown and LaTeX prose as elements. Links, images and HTML stay the text that they are.
const BLOCK_SIZE = 3000; // characters; a long text is typeset a block at a time, as it comes into view
const DEEPEST = 16; // braces
// Each search for a closing stops at the next opening, so a response that loops takes no longer than another.
const LIFTED = new RegExp(
  [
    /^[ \t]*```[^\n`]*\n(?<code>[^]{0,20000}?)\n[ \t]*```/,
    /\[asy\](?<asy>(?:(?!\[asy\])[^]){0,20000}?)\[\/asy\]/,
    /`(?<word>[^`\n]{1,300})`/,
    /(?<rowEnd>\\\\)/,
    /\\(?<escaped>[$%#&_*])/,
    /\$\$(?<dollars>[^]{1,6000}?)\$\$/,
    /\\\[(?<brackets>(?:\\[^[]|[^\\]){1,6000}?)\\\]/,
    /\\\((?<round>(?:\\[^(]|[^\\]){1,3000}?)\\\)/,
    /(?<environment>\\begin\{(?<name>(?:align|equation|gather|eqnarray|multline)\*?|aligned|array|cases|[pbv]?matrix)\}(?:(?!\\begin\{\k<name>\})[^]){1,6000}?\\end\{\k<name>\})/,
    /\$(?<inline>(?:\\[^]|[^$\\\n]|\n(?!\n)){1,3000})\$/,
    /(?<command>\\(?!(?:text(?:bf|it)?|emph|par|newline|noindent|vspace|item|begin|end|hline|(?:sub)*section)(?![a-zA-Z]))[a-zA-Z]{2,})/,
    /(?<reserved>[\uE000\uE001])/,
  ].map((part) => part.source).join("|"),
  "gm",
);
const SPANS = /\uE000(\d+)\uE001|\*\*(?=\S)(.{1,2000}?)\*\*|\\textbf\{([^{}]*)\}|\\(?:emph|textit)\{([^{}]*)\}|(?<![\w*)\uE001])\*(?=[A-Za-z])([^*\n]{1,300}?[^\s*])\*(?![\w*(\uE000])|\\text\{([^{}]*)\}/g;
const ITEM = /^([ \t]*)([-*+•]|\d{1,3}[.)])[ \t]+(?=\S)/;

/** "$5 and $6" is two prices. */
const isMoney = (inside, next) => /^[\d.]/.test(inside) && !/[\\^_]/.test(inside) && (/\d/.test(next) || / [a-z]{2,}\b.*\s$/is.test(inside));

/** Where the braced arguments of a command outside any formula end. */
function endOfArguments(text, start) {
  let end = start;
  for (let at = start, depth = 0; at < Math.min(text.length, start + LONGEST_FORMULA) && depth < DEEPEST; at++) {
    if (!depth && text[at] !== "{" && !(/[_^]/.test(text[at]) && text[at + 1] === "{")) break;
    if (text[at] === "\\") at++;
    else if (text[at] === "{") depth++;
    else if (text[at] === "}" && !--depth) end = at + 1;
  }
  return end;
}

function diagram(source) {
  return element("details.diagram", element("summary", "Diagram, as Asymptote code"), element("pre", source.trim()));
}

/** The text with a numbered stand-in for each formula and piece of code, so that Markdown cannot touch them. */
function lift(text) {
  const lifted = [];
  let rest = "";
  let done = 0;
  LIFTED.lastIndex = 0;
  for (let match; (match = LIFTED.exec(text)); ) {
    const { code, asy, word, rowEnd, escaped, dollars, brackets, round, environment, inline, command, reserved } = match.groups;
    if (rowEnd) continue;
    if (inline && isMoney(inline, text[LIFTED.lastIndex] ?? "")) {
      LIFTED.lastIndex = match.index + 1;
      continue;
    }
    if (command) LIFTED.lastIndex = endOfArguments(text, LIFTED.lastIndex);
    const written = text.slice(match.index, LIFTED.lastIndex);
    const shown = dollars ?? brackets ?? environment;
    const make = () => {
      if (code !== undefined) return element("pre", code);
      if (asy !== undefined) return diagram(asy);
      if (word) return element("code", word);
      return escaped ?? reserved ?? formula(shown ?? round ?? inline ?? written, { display: !!shown, written });
    };
    const before = text.slice(done, match.index);
    rest += `${shown ? before.replace(/(?<![ \t])[ \t]+$/, "") : before}\uE000${lifted.push({ written, make }) - 1}\uE001`;
    while (shown && text[LIFTED.lastIndex] === " ") LIFTED.lastIndex++;
    done = LIFTED.lastIndex;
  }
  return [rest + text.slice(done), lifted];
}

function asMarkdown(text) {
  const row = (line) => (line.trim() ? `| ${line.trim().replace(/\s*&\s*/g, " | ").replace(/\s+/g, " ")} |\n` : "");
  return text
    .replace(/\r\n?/g, "\n")
    .replace(/\\begin\{tabular\}(?:\[\w\])?\{[^{}]*\}([^]{0,6000}?)\\end\{tabular\}/g, (_, body) => `\n${body.replaceAll("\\hline", "").split("\\\\").map(row).join("")}`)
    .replace(/\\(?:sub)*section\*?\{([^{}]*)\}/g, "\n### $1\n")
    .replace(/\\par(?![a-zA-Z]) ?|\\(?:begin|end)\{(?:itemize|enumerate|center)\}/g, "\n\n")
    .replace(/\\item(?![a-zA-Z]) ?/g, "\n- ")
    .replace(/(?:\\newline(?![a-zA-Z])|\\\\(?=\s|$)) ?\n?/g, "\n")
    .replace(/\\noindent ?|\\vspace\{[^{}]*\}/g, "");
}

function spans(text, lifted) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(SPANS)) {
    const [whole, number, stars, bold, emphasis, star, plain] = match;
    const tag = (stars ?? bold) ? "b" : (emphasis ?? star) ? "i" : "span";
    const made = number ? lifted[number].make() : element(tag, spans(stars ?? bold ?? emphasis ?? star ?? plain, lifted));
    parts.push(text.slice(done, match.index), made);
    done = match.index + whole.length;
  }
  return [...parts, text.slice(done)];
}

function table(lines, lifted) {
  const rows = lines.filter((line, at) => at !== 1 || /[^\s|:-]/.test(line)).map((line) => line.trim().slice(1, -1).split("|"));
  return element("table", rows.map((cells) => element("tr", cells.map((cell) => element("td", spans(cell.trim(), lifted))))));
}

function blocks(text, lifted) {
  const made = [];
  const lines = text.split("\n");
  const isRow = (line) => /^\s*\|.+\|.+\|\s*$/.test(line ?? "");
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    const [item, heading, quote] = [ITEM, /^ {0,3}#{1,6} +(?=\S)/, /^> /].map((start) => start.exec(line));
    const after = (start) => spans(line.slice(start[0].length), lifted);
    if (isRow(line) && isRow(lines[at + 1])) {
      const first = at;
      while (isRow(lines[at + 1])) at++;
      made.push(table(lines.slice(first, at + 1), lifted));
    } else if (!line.trim()) made.push(element("div.gap"));
    else if (/^\s*(-{3,}|\*{3,}|_{3,})\s*$/.test(line)) made.push(element("hr"));
    else if (heading) made.push(element("div.heading", after(heading)));
    else if (quote) made.push(element("blockquote", after(quote)));
    else if (item) {
      // A minus or a plus stays as written, since it may be a sign.
      const marker = element("span.marker", item[2] === "*" ? "•" : item[2], " ");
      made.push(element(item[1].length > 1 ? "div.item.inner" : "div.item", marker, after(item)));
    } else made.push(element("div", spans(line, lifted)));
  }
  return made;
}

function* cutUp(text) {
  for (let start = 0; start < text.length; ) {
    const ahead = text.slice(start + BLOCK_SIZE, start + 2 * BLOCK_SIZE);
    const cuts = ["\n\n", "\n", ". ", " ", "\uE001"].map((sign) => ahead.indexOf(sign));
    const isLast = start + BLOCK_SIZE + ahead.length >= text.length;
    const end = isLast ? text.length : start + BLOCK_SIZE + (cuts.find((at) => at >= 0) ?? ahead.search(/[^\uD800-\uDBFF][^]?$/)) + 1;
    yield text.slice(start, end);
    start = end;
  }
}

/** Marks the search's hits, which may run through formulas and emphasis. A formula is marked whole. */
function highlight(root, pattern) {
  if (!pattern) return root;
  const pieces = [];
  let text = "";
  const gather = (node) => {
    const piece = node.data ?? (node.matches(".formula") ? `$${node.title}$` : null);
    if (piece === null) node.childNodes.forEach(gather);
    else pieces.push({ node, start: text.length, end: text.length + piece.length });
    text += piece ?? (node.localName === "div" ? "\n" : "");
  };
  gather(root);
  let last = pieces.length - 1;
  // The last hit comes first, so that splitting a node moves none of those still to be marked.
  for (const { index: from, 0: hit } of [...text.matchAll(new RegExp(pattern, "gi"))].reverse()) {
    const to = from + hit.length;
    while (pieces[last].start >= to) last--;
    for (let at = last; pieces[at]?.end > from; at--) {
      const { node, start, end } = pieces[at];
      if (node.data === undefined) node.classList.add("hit");
      else if (end > start) markText(node, Math.max(from, start) - start, Math.min(to, end) - start);
    }
  }
  return root;
}

function markText(node, from, to) {
  node.splitText(to);
  const marked = node.splitText(from);
  marked.replaceWith(element("mark", marked.data));
}

const nearView = new IntersectionObserver((seen) => seen.forEach((block) => block.isIntersecting && block.target.typeset()), { rootMargin: "600px", scrollMargin: "600px" });
addEventListener("beforeprint", () => document.querySelectorAll(".waiting").forEach((block) => block.typeset()));

/** All the text is in the page at once, as written, so that the browser's own search and copy reach it. */
function prose(text, pattern = null) {
  const [rest, lifted] = lift(text);
  const made = [...cutUp(asMarkdown(rest))].map((part, at) => {
    const block = element("div.waiting", part.replace(/\uE000(\d+)\uE001/g, (_, number) => lifted[number].written));
    block.typeset = () => {
      nearView.unobserve(block);
      block.className = "";
      block.replaceChildren(...blocks(part, lifted));
      highlight(block, pattern);
    };
    at ? nearView.observe(block) : block.typeset();
    return block;
  });
  return element("div.prose", made);
}

/** An answer or a truth, which is LaTeX without delimiters unless it has some, or is in words. */
function answer(text) {
  const bare = text.replace(/\\(?:text\w*|mbox|mathrm|operatorname|begin|end)\s*\{[^{}]*\}|\\[a-zA-Z]+|\\[$\\]/g, "");
  const isProse = /\$|\\[([]|\*\*/.test(bare) || /[A-Za-z]{2,} +[A-Za-z]{2,}|\d +[A-Za-z]{3,}|\d +or +\d|^[A-Za-z]{4,}$/.test(bare);
  return isProse ? prose(text) : element("div.prose", formula(text));
}

/** A reason or a tag: words, with LaTeX among them that has no delimiters. */
function remark(text) {
  const groups = [];
  let depth = 0;
  for (const [token] of text.matchAll(/[;:,.]?\s+|[;:,.]$|(?:\\[^]|[^\s;:,.]|[;:,.](?!\s|$))+/g)) {
    const isWord = /^\(?(?:[a-z]{2,}(?:['_-][a-z]+)*|a)\)?$/i.test(token) || /^[;:.]\s*$/.test(token);
    const kind = depth > 0 ? "math" : isWord ? "words" : /^,?\s*$/.test(token) ? "gap" : "math";
    depth += token.split("{").length - token.split("}").length;
    if (kind === "math" && groups.at(-1)?.kind === "gap" && groups.at(-2)?.kind === "math") groups.at(-2).text += groups.pop().text;
    if (kind === "math" && groups.at(-1)?.kind === "math") groups.at(-1).text += token;
    else groups.push({ kind, text: token });
  }
  const typeset = (written) => formula(written.replace(/\$/g, "").replace(/\^\(([^()]*)\)/g, "^{$1}").replace(/(?<!\\)\b(exp|log|ln|sin|cos)\b/g, "\\$1 ").replace(/(?<![\\a-zA-Z])eps(?![a-zA-Z])/g, "\\epsilon "), { written });
  return element("div.prose", groups.map((group) => (group.kind === "math" && /[\\^]|_[{\d]|\$.*\$/.test(group.text) ? typeset(group.text) : group.text)));
}
