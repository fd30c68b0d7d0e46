const $ = (id) => document.getElementById(id);
const { columns, trials, order, key } = JSON.parse($("data").textContent);
const ROW_HEIGHT = 26;
const peaks = order.map((index) => trials[index].peak).sort((a, b) => a - b);
const decoder = new OfflineAudioContext(1, 1, 1000 * PER_MS);
// What the reviewer decided: a time, or null for no response. Storage may be off, as in a private window.
let marks = {};
try { marks = JSON.parse(localStorage.getItem(key)) ?? {}; } catch { /* start afresh */ }
let place = Math.max(order.findIndex((index) => !(index in marks)), 0);
let sound = null, centre = 0, span = 400, unsaved = false, speakers, playing, picture;

const cell = (index, name) => trials[index].cells[columns.lastIndexOf(name)] ?? null;
const markOf = (index) => (index in marks ? marks[index] : cell(index, "onset_ms"));
const tenths = (ms) => Math.round(10 * ms) / 10;

function statusOf(index) {
  if (!(index in marks) || (marks[index] !== null && marks[index] === cell(index, "onset_ms"))) return cell(index, "status");
  return marks[index] === null ? "no_response" : "ok";
}

function drawList() {
  const first = Math.floor($("list").scrollTop / ROW_HEIGHT), count = Math.ceil($("list").clientHeight / ROW_HEIGHT) + 1;
  $("rows").replaceChildren(...order.slice(first, first + count).map((index, offset) => {
    const row = document.createElement("div"), status = statusOf(index);
    const stimulus = cell(index, "stimulus_ms") === null ? "" : ` at ${(cell(index, "stimulus_ms") / 1000).toFixed(1)} s`;
    for (const text of [index in marks ? "✓" : "", cell(index, "confidence").toFixed(2), cell(index, "file") + stimulus, status === "ok" ? "" : status]) {
      row.appendChild(document.createElement("span")).appendChild(document.createElement("bdi")).textContent = text;
    }
    row.style.top = `${(first + offset) * ROW_HEIGHT}px`;
    if (first + offset === place) row.setAttribute("aria-current", "true");
    row.onclick = () => show(first + offset);
    return row;
  }));
  $("progress").textContent = `${Object.keys(marks).length} of ${order.length} checked`;
}

function views() {
  const samples = sound.getChannelData(0), { start } = trials[order[place]];
  return {
    whole: { samples, start, from: start, to: start + 1000 * sound.duration },
    near: { samples, start, from: centre - span / 2, to: centre + span / 2 },
  };
}

// The sound was stored at full scale. A trial of faint noise must not look or sound as loud as a response.
const gain = () => Math.min(1, 4 * trials[order[place]].peak / (peaks[peaks.length >> 1] || 1));

function draw(moved = true) {
  const index = order[place], mark = markOf(index), stimulus = cell(index, "stimulus_ms");
  $("name").textContent = cell(index, "file") + (trials[index].text ? `: “${trials[index].text}”` : "");
  $("facts").textContent = [
    mark === null ? "No onset" : `Onset ${mark.toFixed(1)} ms`,
    mark !== null && stimulus !== null && `reaction time ${(mark - stimulus).toFixed(1)} ms`,
    statusOf(index).replaceAll("_", " "),
    `confidence ${cell(index, "confidence").toFixed(2)}`,
    index in marks && "checked",
    !sound && (document.readyState === "loading" ? "the sound is loading" : "this page has no sound for the trial"),
  ].filter(Boolean).join(" · ");
  drawList();
  const [whole, near] = [$("whole"), $("near")].map((canvas) => {
    canvas.width = canvas.clientWidth;
    return canvas.getContext("2d");
  });
  if (!sound) return;
  const view = views(), scale = whole.canvas.width / (view.whole.to - view.whole.from);
  whole.fillStyle = "#e6eefb";
  whole.fillRect((view.near.from - view.whole.from) * scale, 0, span * scale, 80);
  drawWave(whole, view.whole, 80, gain());
  if (moved) {
    picture = new OffscreenCanvas(near.canvas.width, near.canvas.height).getContext("2d");
    drawWave(picture, view.near, 140, 4 * gain());
    drawSpectrogram(picture, view.near, 140, 202, gain());
    drawRuler(picture, view.near);
  }
  near.drawImage(picture.canvas, 0, 0);
  for (const [pen, shown] of [[whole, view.whole], [near, view.near]]) {
    drawLine(pen, shown, stimulus, "#2b8a3e", 1, "stimulus");
    drawLine(pen, shown, cell(index, "onset_ms"), "#8a94a1", 1);
    drawLine(pen, shown, mark, "#d9480f", 2, "onset");
  }
}

async function show(next) {
  place = Math.max(0, Math.min(next, order.length - 1));
  const index = order[place], list = $("list"), source = $(`s${index}`);
  list.scrollTop = Math.max(Math.min(list.scrollTop, place * ROW_HEIGHT), (place + 1) * ROW_HEIGHT - list.clientHeight);
  sound = null;
  // An element with nothing after it may not have been read to its end.
  if (source?.nextSibling) {
    const text = atob(source.textContent), bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
    const decoded = await decoder.decodeAudioData(bytes.buffer);
    if (index !== order[place]) return;
    sound = decoded;
    centre = markOf(index) ?? trials[index].start + loudestMs(sound.getChannelData(0));
  } else if (document.readyState === "loading") {
    setTimeout(() => sound || show(place), 100);
  }
  draw();
}

function decide(ms, recentre = false) {
  if (ms === undefined) delete marks[order[place]];
  else marks[order[place]] = ms === null ? null : Math.max(tenths(ms), 0);
  unsaved = true;
  try { localStorage.setItem(key, JSON.stringify(marks)); } catch { /* the warning on leaving remains */ }
  const mark = markOf(order[place]), moved = mark !== null && (recentre || Math.abs(mark - centre) > span / 2);
  if (moved) centre = mark;
  draw(moved);
}

function play(from, to) {
  if (!sound) return;
  speakers ??= new AudioContext();
  playing?.stop();
  playing = new AudioBufferSourceNode(speakers, { buffer: sound });
  playing.connect(new GainNode(speakers, { gain: gain() })).connect(speakers.destination);
  const [first, last] = [from, to].map((ms) => Math.max(0, Math.min((ms - trials[order[place]].start) / 1000, sound.duration)));
  playing.start(0, first, last - first);
}

function act(name, step = 1) {
  const index = order[place], mark = markOf(index);
  const zoom = (factor) => { span = Math.max(50, Math.min(span * factor, 6400)); centre = mark ?? centre; draw(); };
  const action = {
    " ": () => play(mark ?? 0, Infinity),
    b: () => play((mark ?? 0) - 700, mark ?? Infinity),
    a: () => play(0, Infinity),
    // A trial that has speech and no onset needs a mark, or N.
    Enter: () => { if (mark !== null || statusOf(index) === "no_response") decide(mark); show(place + 1); },
    n: () => decide(null),
    u: () => decide(undefined, true),
    "+": () => zoom(0.5), "=": () => zoom(0.5), "-": () => zoom(2),
    ArrowLeft: () => sound && decide((mark ?? centre) - step),
    ArrowRight: () => sound && decide((mark ?? centre) + step),
    ArrowUp: () => show(place - 1),
    ArrowDown: () => show(place + 1),
  }[name];
  action?.();
  return Boolean(action);
}

function tableText(separator) {
  const rows = trials.map((trial, index) => {
    if (!(index in marks)) return [...trial.cells, null];
    const mark = marks[index], stimulus = cell(index, "stimulus_ms"), offset = cell(index, "offset_ms");
    const changes = {
      onset_ms: mark,
      offset_ms: mark !== null && offset > mark ? offset : null,
      status: statusOf(index),
      rt_ms: mark === null || stimulus === null ? null : tenths(mark - stimulus),
    };
    const cells = [...trial.cells];
    for (const [name, value] of Object.entries(changes)) if (columns.includes(name)) cells[columns.lastIndexOf(name)] = value;
    const same = mark === cell(index, "onset_ms") && changes.status === cell(index, "status");
    return [...cells, same ? "accepted" : "changed"];
  });
  const written = (value) => {
    let text = String(value ?? "");
    if (/^'*(?![-+]\d*[.,]?\d+([eE][-+]?\d+)?$)([=+\-@].|[\t\r])/s.test(text)) text = `'${text}`;
    return /["\r\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return [[...columns, "reviewed"], ...rows].map((row) => `${row.map(written).join(separator)}\n`).join("");
}

function save(text, suffix, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: `onsets.reviewed.${suffix}` }).click();
  unsaved = false;
}

$("save").onclick = () => save(tableText("\t"), "tsv", "text/tab-separated-values");
// Excel takes a CSV for UTF-8 only after a byte-order mark.
$("save-csv").onclick = () => save(`\ufeff${tableText(",")}`, "csv", "text/csv");
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
// A clicked button must not keep the focus, or Space and Enter would press it again.
addEventListener("mousedown", (event) => event.target.closest("button") && event.preventDefault());
if (order.length) {
  addEventListener("keydown", (event) => {
    const pressesControl = event.target.closest?.("button, summary") && [" ", "Enter"].includes(event.key);
    if (event.ctrlKey || event.metaKey || event.altKey || pressesControl) return;
    if (act(event.key.length === 1 ? event.key.toLowerCase() : event.key, event.shiftKey ? 10 : 1)) event.preventDefault();
  });
  for (const button of $("actions").children) button.onclick = () => act(button.dataset.key);
  for (const id of ["whole", "near"]) {
    $(id).onpointerdown = $(id).onpointermove = (event) => {
      if (!sound || event.buttons !== 1) return;
      const { from, to } = views()[id];
      decide(from + (to - from) * event.offsetX / $(id).clientWidth, id === "whole");
    };
  }
  $("rows").style.height = `${order.length * ROW_HEIGHT}px`;
  $("list").onscroll = drawList;
  addEventListener("resize", () => draw());
  show(place);
} else {
  $("name").textContent = "No trial could be read.";
}
