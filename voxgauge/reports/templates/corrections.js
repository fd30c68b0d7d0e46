"use strict";
// Each phone carries its row of the table. A correction changes that row, and the summary is counted from the rows.
const { columns, phones: inventory, editable, skipped } = JSON.parse(document.getElementById("settings").textContent);
const rows = new Map(
  [...document.querySelectorAll("[data-row]")].map((chip) => {
    const cells = JSON.parse(chip.dataset.row);
    return [chip, Object.fromEntries(columns.map((name, index) => [name, cells[index]]))];
  }),
);
const originals = new Map();
let unsaved = false;

const shown = () => [...rows].filter(([chip]) => !chip.closest("[hidden]"));
const counts = (row) => !row.attempts && !(row.verdict === "deleted" && row.note?.includes(skipped));
const errorOf = (row) =>
  ({ substituted: `heard as ${row.heard}`, deleted: "left out", distorted: "distorted" })[row.verdict];

function wilson(correct, count) {
  const share = correct / count, pull = 1.96 ** 2 / count;
  const spread = Math.sqrt(pull * (share * (1 - share) + pull / 4));
  return [-1, 1].map((side) => Math.round((100 * (share + pull / 2 + side * spread)) / (1 + pull)));
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups.values()];
}

function usualErrors(entries) {
  const found = grouped(entries, ([chip, row]) => [row.phone, chip.dataset.position]).flatMap((tries) => {
    const errors = grouped(tries.filter(([, row]) => errorOf(row)), ([, row]) => errorOf(row));
    return errors.sort((a, b) => b.length - a.length).slice(0, 1).map((same) => {
      const [[chip, row]] = same;
      const text = `${row.phone} ${errorOf(row)}, ${same.length} of ${tries.length}, word-${chip.dataset.position}`;
      return { text, high: wilson(tries.length - errors.flat().length, tries.length)[1] };
    });
  });
  return found.sort((a, b) => a.high - b.high).slice(0, 5).map(({ text }) => text).join("\n");
}

function summarise() {
  const body = document.querySelector("#summary tbody");
  body.replaceChildren();
  const spoken = shown().filter(([chip]) => !chip.closest("[data-silent]"));
  for (const entries of grouped(spoken, ([, row]) => [row.speaker, row.session])) {
    const counted = entries.filter(([, row]) => counts(row));
    const consonants = counted.filter(([chip]) => !("vowel" in chip.dataset));
    const count = consonants.length, correct = consonants.filter(([, row]) => row.verdict === "correct").length;
    const leftOut = entries.filter(([, row]) => !counts(row) && row.phone_index === 0).length;
    const { speaker, session } = entries[0][1];
    const cells = [
      [speaker ?? "Speaker not given", session].filter(Boolean).join(", "),
      count ? `${Math.round((100 * correct) / count)}% (${correct} of ${count})` : "",
      count ? `${wilson(correct, count).join(" to ")}%` : "",
      usualErrors(counted),
      leftOut,
    ];
    const line = body.insertRow();
    for (const text of cells) line.insertCell().textContent = text;
  }
}

function changed(section) {
  const own = shown().filter(([chip]) => section.contains(chip)).map(([, row]) => row);
  const line = document.querySelector(`#overview a[href="#${section.id}"]`)?.closest("tr");
  if (line) {
    line.querySelector(".mean").textContent = Math.floor((100 * own.reduce((sum, row) => sum + row.score, 0)) / own.length);
    line.querySelector(".errors").textContent = own.filter(errorOf).length;
  }
  unsaved = true;
  summarise();
}

function correct(chip, verdict, heard) {
  const row = rows.get(chip), right = verdict === "correct";
  const note = [originals.get(chip).row.note, "corrected by a listener"].filter(Boolean).join("; ");
  rows.set(chip, { ...row, verdict, heard, score: right ? 1 : 0, note });
  chip.className = `phone edited ${right ? "good" : "wrong"} ${verdict}`;
  chip.querySelector("small").textContent = right ? "✎ ✓" : "✎ ✗";
  chip.querySelector("em, select")?.remove();
  if (!right) {
    const others = inventory.filter((phone) => phone !== row.phone).map((phone) => new Option(`heard ${phone}`, phone));
    const choice = chip.appendChild(document.createElement("select"));
    choice.ariaLabel = `What was said for ${row.phone}`;
    choice.append(new Option("unclear"), new Option("left out"), ...others);
    choice.selectedIndex = heard ? 2 + others.findIndex(({ value }) => value === heard) : Number(verdict === "deleted");
    choice.onchange = () => {
      const kind = ["distorted", "deleted"][choice.selectedIndex];
      correct(chip, kind ?? "substituted", kind ? null : choice.value);
    };
  }
  changed(chip.closest("section"));
}

// A right sound becomes wrong. A wrong one becomes right, then wrong with a choice of what was heard. Then it is as it was.
function cycle(chip) {
  const row = rows.get(chip), original = originals.get(chip);
  if (!original) {
    originals.set(chip, { row, className: chip.className, children: [...chip.cloneNode(true).childNodes] });
    correct(chip, ...(errorOf(row) ? ["correct", row.phone] : ["distorted", null]));
  } else if (!errorOf(row)) {
    correct(chip, original.row.verdict, original.row.heard);
  } else {
    rows.set(chip, original.row);
    chip.className = original.className;
    chip.replaceChildren(...original.children);
    originals.delete(chip);
    changed(chip.closest("section"));
  }
}

function save() {
  const cell = (value) => (/["\t\r\n]/.test(value ?? "") ? `"${value.replaceAll('"', '""')}"` : value ?? "");
  const lines = [columns, ...shown().map(([, row]) => Object.values(row))].map((cells) => `${cells.map(cell).join("\t")}\n`);
  const href = URL.createObjectURL(new Blob(lines, { type: "text/tab-separated-values" }));
  Object.assign(document.createElement("a"), { href, download: "scores.corrected.tsv" }).click();
  unsaved = false;
}

document.addEventListener("change", ({ target }) => {
  if (target.type !== "radio") return;
  target.closest(".item").querySelectorAll(".take").forEach((take, index) => (take.hidden = index !== Number(target.value)));
  changed(target.closest("section"));
});
if (editable) {
  document.addEventListener("click", ({ target }) => target.closest("[data-row] button") && cycle(target.closest("[data-row]")));
  document.getElementById("save").onclick = save;
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
}
summarise();
