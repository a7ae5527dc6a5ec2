// Lanczos resampling as Pillow does it, from a box with fractional edges, so that the detector sees the same pixels as
// on a laptop. Pyodide has a build of Pillow, but the site is built from npm and PyPI alone, and neither serves it.
// A canvas would scale differently in each browser, and NumPy is slow at it here.

const LOBES = 3;
const sinc = (x) => (x ? Math.sin(Math.PI * x) / (Math.PI * x) : 1);

/** For each of `count` new lines from `start` to `end`: the first old line that it blends, and the weights from there on. */
function taps(start, end, count, length) {
  const step = (end - start) / count;
  const width = Math.max(step, 1);
  return Array.from({ length: count }, (_, line) => {
    const centre = start + (line + 0.5) * step;
    const first = Math.max(0, Math.round(centre - LOBES * width));
    const weights = Float64Array.from({ length: Math.min(length, Math.round(centre + LOBES * width)) - first }, (_, tap) => {
      const offset = (first + tap + 0.5 - centre) / width;
      return sinc(offset) * sinc(offset / LOBES);
    });
    const total = weights.reduce((sum, weight) => sum + weight, 0);
    return { first, weights: weights.map((weight) => weight / total) };
  });
}

/** Scales the rows from `top` to `bottom` of an RGB image along their length, and gives them as columns. */
function scaledAndTurned(pixels, width, top, bottom, columns) {
  const rows = bottom - top;
  const out = new Uint8ClampedArray(3 * rows * columns.length);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns.length; column++) {
      const { first, weights } = columns[column];
      let red = 0, green = 0, blue = 0;
      for (let tap = 0, at = 3 * ((top + row) * width + first); tap < weights.length; tap++, at += 3) {
        red += pixels[at] * weights[tap];
        green += pixels[at + 1] * weights[tap];
        blue += pixels[at + 2] * weights[tap];
      }
      const to = 3 * (column * rows + row);
      out[to] = red;
      out[to + 1] = green;
      out[to + 2] = blue;
    }
  }
  return out;
}

/** The `[left, top, right, bottom]` part of RGB bytes, scaled to `[across, down]`. */
export function lanczos(pixels, [height, width], [left, top, right, bottom], [across, down]) {
  const rows = taps(top, bottom, down, height);
  const [from, to] = [rows[0].first, rows.at(-1).first + rows.at(-1).weights.length];
  const turned = scaledAndTurned(pixels, width, from, to, taps(left, right, across, width));
  const scaled = scaledAndTurned(turned, to - from, 0, across, rows.map(({ first, weights }) => ({ first: first - from, weights })));
  turned.buffer.transfer?.(0);
  return scaled;
}
