"use strict";
let context, playing;
const sounds = new Map();

function soundOf(section) {
  if (!sounds.has(section)) {
    const bytes = Uint8Array.from(atob(section.dataset.sound), (character) => character.charCodeAt(0));
    if (sounds.size > 20) sounds.clear();
    sounds.set(section, context.decodeAudioData(bytes.buffer));
  }
  return sounds.get(section);
}

async function play(button, section) {
  context ??= new AudioContext();
  const buffer = await soundOf(section);
  playing?.stop();
  const source = (playing = new AudioBufferSourceNode(context, { buffer }));
  const start = Number(button.dataset.start);
  const cursor = section.querySelector(".cursor");
  const began = context.currentTime;
  source.connect(context.destination);
  source.start(0, start, Number(button.dataset.end) - start);
  source.onended = () => {
    button.classList.remove("playing");
    if (playing === source) playing = undefined;
  };
  button.classList.add("playing");
  (function follow() {
    cursor.style.display = playing === source ? "block" : "none";
    cursor.style.left = `${Math.min((100 * (start + context.currentTime - began)) / section.dataset.seconds, 99.8)}%`;
    if (playing === source) requestAnimationFrame(follow);
  })();
}

function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  const body = heading.closest("table").tBodies[0];
  const order = new Intl.Collator(undefined, { numeric: true });
  const text = (row) => row.cells[heading.cellIndex].textContent;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const rows = [...body.rows].sort((a, b) => sign * order.compare(text(a), text(b)));
  body.replaceChildren();
  for (const row of rows) body.append(row);
}

const examples = new Map([...document.querySelectorAll("#sounds > span")].map((key) => [key.dataset.phone, key.lastChild.textContent]));
for (const label of document.querySelectorAll(".phone > button, .phone > em")) {
  const example = examples.get(label.firstChild.textContent.replace("heard ", ""));
  if (example) label.title = label.dataset.example = example;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-sound] button[data-start]");
  const heading = target.closest("#overview th");
  if (button) play(button, button.closest("section"));
  if (heading) sortBy(heading);
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && playing?.stop());
