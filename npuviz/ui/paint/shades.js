// The colours of values: purple below zero, brown above. No pipe has these hues.
import { bytesOf } from "./dom.js";

export const NOT_FINITE = 254;
export const UNWRITTEN = 255;
const STOPS = [
  [84, 39, 136],
  [178, 171, 210],
  [240, 238, 235],
  [223, 194, 125],
  [120, 66, 8],
];
export const SHADE_GRADIENT = `linear-gradient(90deg, ${STOPS.map((stop) => `rgb(${stop})`)})`;

const RGBA = new Uint32Array(256);
for (let shade = 0; shade <= 252; shade++) {
  const [low, share] = [Math.min(3, Math.floor(shade / 63)), shade / 63];
  const mix = (channel) => STOPS[low][channel] + (STOPS[low + 1][channel] - STOPS[low][channel]) * (share - low);
  RGBA[shade] = 0xff000000 | (mix(2) << 16) | (mix(1) << 8) | mix(0);
}
RGBA[NOT_FINITE] = 0xff202020;

// Unwritten elements come out transparent, so that the stripes behind them show.
export function pixelsOf(shades) {
  return new Uint32Array(shades).map((shade) => RGBA[shade]);
}

// With a `veil`, a translucent colour, the values are faint. A CSS filter would do that again for every frame.
export function drawThumbnail(canvas, { rows, cols, shades }, veil) {
  [canvas.width, canvas.height] = [cols, rows];
  if (!rows || !cols) return;
  const pixels = new Uint8ClampedArray(pixelsOf(bytesOf(shades)).buffer);
  const pen = canvas.getContext("2d");
  pen.putImageData(new ImageData(pixels, cols, rows), 0, 0);
  if (veil) Object.assign(pen, { globalCompositeOperation: "source-atop", fillStyle: veil }).fillRect(0, 0, cols, rows);
}
