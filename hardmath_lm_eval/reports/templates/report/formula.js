"use strict";
// MathJax reads LaTeX into MathML, which is cleaned and cut into pieces, and draws each piece as SVG.
// What cannot be typeset stays as its source.
const LONGEST_FORMULA = 6000; // characters
const LONGEST_GROUP = 28; // characters
const LARGEST = { width: 4000, height: 400 }; // ex
const BREAK_AFTER = new Set("=≈∼≃≡<>≤≥→⇒⟹,;+−×⋅");
// Links, styles and colours could mislead or hide text, and \mmlToken can set any of them.
const UNSAFE_ATTRIBUTE = /^(href|src|style|class|id)$|color|background|font/;

/** The start and the end of an environment. */
const setAs = (name, columns = "") => [`\\begin{${name}}${columns}`, `\\end{${name}}`];
const starredToo = (environments) => Object.fromEntries(Object.entries(environments).flatMap(([name, value]) => [[name, value], [`${name}*`, value]]));

window.MathJax = {
  startup: { typeset: false },
  options: { enableMenu: false, enableAssistiveMml: false },
  svg: { fontCache: "none" },
  tex: {
    // None of these loads a file, and with no \def one response cannot change how another looks.
    packages: ["base", "ams", "configmacros", "boldsymbol", "cancel", "gensymb", "textmacros", "upgreek"],
    formatError: (_, error) => { throw error; },
    macros: {
      DeclareMathOperator: "\\refused", color: ["", 1], textcolor: ["{#2}", 2], label: ["", 1], tag: ["\\qquad\\text{(#1)}", 1],
      textsc: "\\text", emph: "\\textit", bm: "\\boldsymbol", atan: "\\operatorname{atan}", num: ["{#1}", 1], coloneqq: "\\mathrel{:=}",
      ...Object.fromEntries([..."NZR"].map((letter) => [letter, `\\mathbb{${letter}}`])),
    },
    // Whole-line environments would take the page's width, and alignat loops as often as its argument says.
    environments: starredToo({
      equation: ["", ""], align: setAs("aligned"), flalign: setAs("aligned"), gather: setAs("gathered"), multline: setAs("gathered"),
      eqnarray: setAs("array", "{rcl}"), tabular: setAs("array"), dcases: setAs("cases"),
      ...Object.fromEntries(["alignat", "alignedat", "xalignat", "xxalignat"].map((name) => [name, [...setAs("aligned"), 1]])),
    }),
  },
};

function parsed(source, display) {
  const escaped = source.replace(/\\[^]|%/g, (sign) => (sign === "%" ? "\\%" : sign)); // A comment would hide the rest of its line.
  const math = new DOMParser().parseFromString(MathJax.tex2mml(escaped, { display }), "application/xml").documentElement;
  if (math.querySelector("parsererror, merror, mglyph")) throw new Error("no formula");
  for (const node of math.querySelectorAll("*")) {
    for (const name of node.getAttributeNames()) if (UNSAFE_ATTRIBUTE.test(name)) node.removeAttribute(name);
  }
  return math;
}

/** The nodes, with each long \left( ... \right) opened up, so that it can be broken. */
function flattened(nodes) {
  return nodes.flatMap((node) => {
    if (!node.matches("mrow") || node.textContent.replace(/\s/g, "").length < LONGEST_GROUP || node.querySelector("mtable")) return node;
    for (const fence of node.querySelectorAll(":scope > mo")) fence.setAttribute("stretchy", "false");
    return flattened([...node.children]);
  });
}

const endsLine = (row) => row.at(-1).matches("mspace[linebreak=newline]");

/** A drawing cannot wrap, so a long formula becomes several, which end at its outermost operators. */
function pieces(nodes) {
  const rows = [[]];
  let depth = 0;
  for (const node of nodes) {
    const row = rows.at(-1);
    const sign = node.localName === "mo" ? node.textContent : "";
    const followsOperand = row.length && (row.at(-1).localName !== "mo" || /^[)\]}!]$/.test(row.at(-1).textContent));
    depth += /^[([{]$/.test(sign) - /^[)\]}]$/.test(sign);
    row.push(node);
    if (BREAK_AFTER.has(sign) && followsOperand && row.length > (depth > 0 && sign !== "," ? 8 : 4)) rows.push([]);
    else if (endsLine(row)) rows.push([]);
  }
  return rows.filter((row) => row.length);
}

function drawn(row, display) {
  const inside = row.map((node) => new XMLSerializer().serializeToString(node)).join("");
  // The empty operand keeps the space after a piece's last operator.
  const svg = MathJax.mathml2svg(`<math><mstyle displaystyle="${display}">${inside}<mi></mi></mstyle></math>`, { display: false }).firstChild;
  const fits = Object.entries(LARGEST).every(([side, most]) => parseFloat(svg.getAttribute(side)) <= most);
  if (!fits || svg.querySelector("[data-mjx-error]")) throw new Error("no drawing");
  return svg;
}

function formula(source, { display = false, written = source } = {}) {
  if (source.length > LONGEST_FORMULA) return written;
  try {
    let row = parsed(source, display);
    let [isBoxed, isLarge] = [false, display];
    while (row.children.length === 1 && row.firstElementChild.matches("mrow, mstyle[displaystyle=true], menclose[notation=box]")) {
      row = row.firstElementChild;
      isBoxed ||= row.matches("menclose");
      isLarge ||= row.matches("mstyle");
    }
    const drawings = pieces(flattened([...row.children])).flatMap((piece) => [drawn(piece, isLarge), element(endsLine(piece) ? "br" : "wbr")]);
    return element(display ? "span.formula.display" : "span.formula", { title: source.trim(), role: "img" }, element(isBoxed ? "span.box" : "span", drawings));
  } catch {
    return written;
  }
}
