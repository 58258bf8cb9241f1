// @ts-check
"use strict";

/**
 * What a cell is sorted by. Of "8->2" that is what it is now, and of "8-36" the most. A dash is less than any number.
 * @param {string} text
 * @returns {number | string}
 */
function sortKey(text) {
  const now = text.split("\n")[0].replace(/.*->/, "");
  if (["-", "?", "none", ""].includes(now)) return -1;
  const number = /^(<?)(?:[\d.]+-)?([\d.]+)(m?)%?(?:$|[ /])/.exec(now);
  return number ? Number(number[2]) / (number[1] ? 2 : 1) / (number[3] ? 1000 : 1) : now;
}

/** @param {HTMLTableElement} table */
function addSorting(table) {
  const titles = [...table.rows[0].cells];
  const ranked = [...table.tBodies];
  const collator = new Intl.Collator(undefined, { numeric: true });
  titles.forEach((title, column) => {
    const button = document.createElement("button");
    button.append(...title.childNodes);
    title.append(button);
    title.addEventListener("click", () => {
      const keyed = ranked.map((row) => ({ row, key: sortKey(row.rows[0].cells[column].textContent ?? "") }));
      const ofFigures = column > 0 && keyed.every(({ key }) => typeof key === "number");
      const descending = title.ariaSort ? title.ariaSort === "ascending" : ofFigures;
      for (const other of titles) other.ariaSort = null;
      title.ariaSort = descending ? "descending" : "ascending";
      keyed.sort(({ key: a }, { key: b }) => (descending ? -1 : 1) *
        (typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b))));
      for (const { row } of keyed) table.append(row);
    });
  });
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLElement} controls
 */
function addFiltering(table, controls) {
  const [search, onlyWarnings] = controls.querySelectorAll("input");
  const [count] = controls.querySelectorAll("output");
  const rows = [...table.tBodies].map((row) => ({
    row, text: [...row.rows[0].cells].slice(1).map((cell) => cell.textContent).join(" ").toLowerCase(),
  }));
  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { row, text } of rows)
      row.hidden = (onlyWarnings.checked && !row.matches(".warns")) || !words.every((word) => text.includes(word));
    count.value = `${rows.filter(({ row }) => !row.hidden).length} of ${rows.length}`;
  };
  controls.addEventListener("input", filter);
  controls.hidden = rows.length < 2;
  filter();
}

/** @param {HTMLTableElement} table */
function addOpening(table) {
  for (const row of table.tBodies) {
    const [details] = row.querySelectorAll("details");
    row.rows[0].addEventListener("click", () => {
      if (getSelection()?.isCollapsed) details.open = !details.open;
    });
  }
}

/** @param {Element} patch */
function addCopying(patch) {
  const button = document.createElement("button");
  button.textContent = "Copy the patch";
  button.addEventListener("click", async () => {
    getSelection()?.selectAllChildren(patch);
    try {
      await navigator.clipboard.writeText(patch.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected: now copy it";
    }
  });
  patch.after(button);
}

const ranking = document.querySelector("#ranking");
const controls = document.getElementById("controls");
if (ranking instanceof HTMLTableElement && controls) {
  addSorting(ranking);
  addFiltering(ranking, controls);
  addOpening(ranking);
  ranking.querySelectorAll(".patch").forEach(addCopying);
}
