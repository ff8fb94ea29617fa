"use strict";

// A rule is its position in the columns of `rules`. Names reach the page through textContent alone.
const { counts, texts, meanings, names, labels, rules, figures } = JSON.parse(
  document.getElementById("data").textContent,
);
const PAGE_ROWS = 20;
const MOST_POINTS = 6000;
const SIDES = ["antecedent", "consequent"];
const HEADINGS = { antecedent: "If", consequent: "Then" };
const SCATTERS = ["confidence", "strength"];
const PLOT_CONFIG = { responsive: true, displayModeBar: false };

const form = document.getElementById("filters");
const allRules = [...rules.baskets.keys()];
const foldedNames = names.map(folded);
const view = { matching: allRules, picked: null, sortBy: "lift", descends: true, page: 0 };
rules.conviction = rules.conviction.map((value) => value ?? Infinity);

function folded(text) {
  return text.normalize("NFKD").replace(/\p{Diacritic}/gu, "").toLowerCase();
}

function element(tag, content, className = "") {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...[content].flat());
  return made;
}

function spelled(number) {
  if (number === Infinity) return "∞";
  const digits = Number.isInteger(number) ? {} : { maximumSignificantDigits: 3 };
  return number.toLocaleString("en", digits);
}

function isFigure(column) {
  return column in meanings;
}

function showDefinitions(id, entries) {
  const pairs = entries.map(([term, text]) => element("div", [element("dt", term), element("dd", text)]));
  document.getElementById(id).append(...pairs);
}

// Each word of the search has to be in some name of the rule.
function matchingRules() {
  const side = form.elements.side.value;
  const searched = side ? [side] : Object.keys(rules).filter((column) => !isFigure(column));
  const words = folded(form.elements.words.value).split(/\s+/).filter(Boolean);
  const fits = words.map((word) => foldedNames.map((name) => name.includes(word)));
  const floors = ["support", "confidence", "lift"].map((name) => [name, Number(form.elements[name].value)]);
  return allRules.filter(
    (rule) =>
      floors.every(([name, floor]) => rules[name][rule] >= floor) &&
      fits.every((fit) => searched.some((column) => rules[column][rule].some((name) => fit[name]))),
  );
}

// Names are numbered in their order, so lists of them compare as lists of numbers.
function compare(first, second) {
  if (!Array.isArray(first)) return (first > second) - (first < second);
  const at = first.findIndex((name, place) => name !== second[place]);
  return at < 0 ? first.length - second.length : first[at] - (second[at] ?? -1);
}

function cell(column, rule) {
  const value = rules[column][rule];
  if (isFigure(column)) return element("td", spelled(value), "figure");
  return element("td", value.flatMap((name) => [element("span", names[name], "item"), " "]), column);
}

function showTable() {
  const values = rules[view.sortBy];
  const listed = view.matching.filter((rule) => !view.picked || view.picked(rule));
  listed.sort((first, second) => (view.descends ? -1 : 1) * compare(values[first], values[second]));
  const first = view.page * PAGE_ROWS;
  const shown = listed.slice(first, first + PAGE_ROWS);
  const rows = shown.map((rule) => element("tr", Object.keys(rules).map((column) => cell(column, rule))));
  document.querySelector("#rules tbody").replaceChildren(...rows);
  for (const heading of document.querySelectorAll("#rules th")) {
    const direction = view.descends ? "descending" : "ascending";
    heading.setAttribute("aria-sort", heading.dataset.column === view.sortBy ? direction : "none");
  }
  document.getElementById("position").textContent = listed.length
    ? `Rules ${spelled(first + 1)} to ${spelled(first + shown.length)} of ${spelled(listed.length)}`
    : "No rule matches.";
  document.getElementById("previous").disabled = first === 0;
  document.getElementById("next").disabled = first + PAGE_ROWS >= listed.length;
}

function describe(rule) {
  const [left, right] = SIDES.map((side) => rules[side][rule].map((name) => labels[name]).join("<br>"));
  const measures = ["support", "confidence", "lift"].map((name) => `${name} ${spelled(rules[name][rule])}`);
  return `${left}<br><b>⇒ ${right}</b><br>${measures.join(", ")}`;
}

// The strongest rules come first in the columns, and are drawn last so that they lie on top.
function showScatter(id) {
  const { data: [all], layout } = figures[id];
  const nth = Math.ceil(view.matching.length / MOST_POINTS);
  const drawn = view.matching.filter((_, place) => place % nth === 0).reverse();
  const of = (values) => drawn.map((rule) => values[rule]);
  const points = {
    ...all,
    x: of(all.x),
    y: of(all.y),
    marker: { ...all.marker, color: of(all.marker.color) },
    hovertext: drawn.map(describe),
    selectedpoints: view.picked && [...drawn.keys()].filter((place) => view.picked(drawn[place])),
  };
  const note = `${nth > 1 ? `An even sample of ${spelled(drawn.length)} of ` : ""}${spelled(view.matching.length)}`;
  const title = { ...layout.title, text: layout.title.text.replace(/>[\d,]+ rule/, `>${note} rule`) };
  return Plotly.react(id, [points], { ...structuredClone(layout), title, dragmode: "select" }, PLOT_CONFIG);
}

function show(change) {
  Object.assign(view, { page: 0 }, change);
  showTable();
  if ("picked" in change) SCATTERS.forEach(showScatter);
}

function filter() {
  show({ matching: matchingRules(), picked: null });
}

// A box picks all rules inside it, and not only those that are drawn.
function pickInBox(id, box) {
  const { x, y } = figures[id].data[0];
  const within = (value, ends) => Math.min(...ends) <= value && value <= Math.max(...ends);
  show({ picked: (rule) => within(x[rule], box.x) && within(y[rule], box.y) });
}

function heading(column) {
  const button = element("button", HEADINGS[column] ?? column);
  button.onclick = () =>
    show({ sortBy: column, descends: column === view.sortBy ? !view.descends : isFigure(column) });
  const made = element("th", button, isFigure(column) ? "figure" : "");
  made.dataset.column = column;
  made.title = meanings[column] ?? "";
  return made;
}

function draw(id) {
  return Plotly.newPlot(id, figures[id].data, figures[id].layout, PLOT_CONFIG);
}

async function startExplorer() {
  document.querySelector("#rules thead tr").append(...Object.keys(rules).map(heading));
  form.oninput = filter;
  form.onsubmit = (event) => event.preventDefault();
  form.onreset = () => setTimeout(filter);
  document.getElementById("previous").onclick = () => show({ page: view.page - 1 });
  document.getElementById("next").onclick = () => show({ page: view.page + 1 });
  showTable();
  for (const id of SCATTERS) {
    const plot = await showScatter(id);
    plot.on("plotly_selected", (event) => event?.range && pickInBox(id, event.range));
    plot.on("plotly_doubleclick", () => show({ picked: null }));
  }
  (await draw("network")).on("plotly_click", ({ points: [point] }) => {
    if (point.customdata === undefined) return;
    form.elements.words.value = point.customdata;
    filter();
    form.scrollIntoView({ behavior: "smooth" });
  });
}

async function start() {
  for (const [id, text] of Object.entries(texts)) document.getElementById(id).textContent = text;
  showDefinitions("counts", Object.entries(counts).map(([name, n]) => [name, spelled(n)]));
  showDefinitions("meanings", Object.entries(meanings));
  if (allRules.length) await startExplorer();
  else document.getElementById("explorer").hidden = true;
  await Promise.all(["lift", "items"].map(draw));
  document.body.classList.add("ready");
}

start();
