"use strict";
// Drawing a stretch of 16 kHz sound. A view is {samples, start, from, to}, with times in milliseconds of the file.
const PER_MS = 16, TAPS = 96, BINS = 64;
const WAVES = [Math.cos, Math.sin].map((wave) => Float32Array.from({ length: BINS * TAPS }, (_, i) => {
  const n = i % TAPS, bin = Math.floor(i / TAPS) + 0.5;
  return wave(Math.PI * bin * n / BINS) * Math.sin(Math.PI * (n + 0.5) / TAPS) ** 2;
}));

// The middle of the loudest 100 ms, which a click seldom wins.
function loudestMs(samples) {
  const size = Math.min(100 * PER_MS, samples.length);
  let sum = 0, most = -1, end = size;
  for (let i = 0; i < samples.length; i++) {
    sum += Math.abs(samples[i]) - (i < size ? 0 : Math.abs(samples[i - size]));
    if (i >= size - 1 && sum > most) [most, end] = [sum, i + 1];
  }
  return (end - size / 2) / PER_MS;
}

function drawWave(pen, { samples, start, from, to }, height, gain) {
  const width = pen.canvas.width, at = (x) => Math.floor((from + (to - from) * x / width - start) * PER_MS);
  pen.fillStyle = "#27496d";
  for (let x = 0; x < width; x++) {
    let low = Infinity, high = -Infinity;
    for (let i = Math.max(at(x), 0); i <= Math.min(at(x + 1), samples.length - 1); i++) {
      low = Math.min(low, samples[i]);
      high = Math.max(high, samples[i]);
    }
    const [top, bottom] = [high, low].map((value) => height / 2 * (1 - Math.max(-1, Math.min(1, gain * value))));
    if (low <= high) pen.fillRect(x, top, 1, Math.max(bottom - top, 1));
  }
}

function drawSpectrogram(pen, { samples, start, from, to }, top, height, gain) {
  const columns = 400, image = new ImageData(columns, BINS), frame = new Float32Array(TAPS), [cosines, sines] = WAVES;
  for (let x = 0; x < columns; x++) {
    const first = Math.round((from + (to - from) * (x + 0.5) / columns - start) * PER_MS - TAPS / 2);
    for (let n = 0; n < TAPS; n++) frame[n] = gain * (samples[first + n] - 0.9 * samples[first + n - 1]) || 0;
    for (let bin = 0; bin < BINS; bin++) {
      let re = 0, im = 0;
      for (let n = 0; n < TAPS; n++) {
        re += frame[n] * cosines[bin * TAPS + n];
        im += frame[n] * sines[bin * TAPS + n];
      }
      const shade = 255 * (5 - 10 * Math.log10(re * re + im * im + 1e-12)) / 60;
      image.data.set([shade, shade, shade, 255], 4 * ((BINS - 1 - bin) * columns + x));
    }
  }
  const small = new OffscreenCanvas(columns, BINS);
  small.getContext("2d").putImageData(image, 0, 0);
  pen.drawImage(small, 0, top, pen.canvas.width, height);
  pen.fillStyle = "#1c2430";
  pen.fillText("8 kHz", 3, top + 11);
}

function drawRuler(pen, { from, to }) {
  const { width, height } = pen.canvas, step = [5, 10, 20, 50, 100, 200, 500, 1000].find((ms) => (to - from) / ms < 13);
  pen.fillStyle = "#55606e";
  for (let ms = Math.ceil(from / step) * step; ms < to; ms += step) {
    const x = width * (ms - from) / (to - from);
    pen.fillRect(x, height - 18, 1, 6);
    pen.fillText(`${ms} ms`, x + 3, height - 4);
  }
}

function drawLine(pen, { from, to }, ms, colour, width, label = "") {
  if (ms === null || ms === undefined) return;
  const x = pen.canvas.width * (ms - from) / (to - from);
  pen.fillStyle = colour;
  pen.fillRect(x - width / 2, 0, width, pen.canvas.height);
  pen.fillText(label, x + 4, 11);
}
