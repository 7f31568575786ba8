// Shows what fractal.cpp draws: coarsely enough to keep up while the view moves, then ever finer.
import createModule from './fractal.js';
import {followGestures} from './gestures.js';

// Milliseconds that one picture may take.
const whileMoving = 30;
const atRest = 1500;
// Samples that a picture has at least.
const coarsest = 300;
const coarsestAtRest = 4000;

const canvas = document.querySelector('canvas');
const show = (id, text) => document.getElementById(id).textContent = text;
const module = await createModule();
const textOf = (name) => module.ccall(name, 'string');

// `span` is the length in the plane of the window's shorter side.
const view = {
  x: -0.7468,
  y: 0.1127,
  span: 0.0105
};
const shorterSide = () => Math.min(innerWidth, innerHeight);

let wantedBackend = document.querySelector('input:checked').value;
let backend = null;
let samplesPerMillisecond = 0;
let changed = true;
let wake = () => {};

function redraw() {
  changed = true;
  wake();
}

async function openDevice() {
  backend = wantedBackend;
  for (const id of ['backend', 'device', 'kernel', 'frame', 'picture', 'error']) show(id, '');
  if (!await module.ccall('use_device', 'boolean', ['string'], [backend], {async: true})) {
    throw new Error(textOf('last_error'));
  }
  show('backend', textOf('backend_name'));
  show('device', document.getElementById('device').title = textOf('device_name'));
  await draw(coarsest);  // The kernel is compiled at its first launch.
}

// Draws with about that many samples, and gives the milliseconds that it took.
async function draw(samples) {
  const scale = Math.sqrt(samples / (innerWidth * innerHeight));
  const perSide = scale >= 2 * devicePixelRatio ? 2 : 1;
  const [width, height] = [innerWidth, innerHeight].map(
      (side) => Math.max(1, Math.round(side * Math.min(scale, devicePixelRatio))));
  const pixelSize = view.span / shorterSide() * innerWidth / width;
  const mostSteps = 200 + 60 * Math.max(0, Math.log2(3 / view.span));

  const start = performance.now();
  const seconds = await module._draw(view.x, view.y, pixelSize, width, height, mostSteps, perSide);
  if (seconds < 0) throw new Error(textOf('last_error'));
  const milliseconds = Math.max(performance.now() - start, 1);

  const image = new ImageData(width, height);
  const first = module._last_pixels();
  image.data.set(module.HEAPU8.subarray(first, first + image.data.length));
  Object.assign(canvas, {width, height}).getContext('2d').putImageData(image, 0, 0);
  show('kernel', `${(1000 * seconds).toFixed(1)} ms`);
  show('frame', `${milliseconds.toFixed(1)} ms`);
  show('picture', `${width} × ${height}${perSide > 1 ? `, ${perSide ** 2} samples each` : ''}`);
  samplesPerMillisecond = width * height * perSide ** 2 / milliseconds;
  return milliseconds;
}

async function drawUntilSharp() {
  if (backend !== wantedBackend) await openDevice();
  const finest = Math.ceil(4.01 * innerWidth * innerHeight * devicePixelRatio ** 2);
  let samples = Math.max(coarsest, samplesPerMillisecond * whileMoving);
  while (!changed) {
    const milliseconds = await draw(samples);
    if (samples >= finest || (samples >= coarsestAtRest && 4 * milliseconds > atRest)) return;
    // A long picture would hold up a gesture that has only paused.
    if (!changed && milliseconds > whileMoving / 4) {
      await new Promise((resolve) => setTimeout(wake = resolve, 100));
    }
    samples *= 4;
  }
}

followGestures(canvas, (from, to, factor) => {
  const before = view.span / shorterSide();
  // Any closer, and neighbouring pixels would be the same f32.
  view.span = Math.min(4, Math.max(5e-5, view.span / factor));
  const after = view.span / shorterSide();
  const clamp = (value) => Math.min(2.5, Math.max(-2.5, value));
  view.x = clamp(view.x + (from.x - innerWidth / 2) * before - (to.x - innerWidth / 2) * after);
  view.y = clamp(view.y + (from.y - innerHeight / 2) * before - (to.y - innerHeight / 2) * after);
  redraw();
});
onresize = redraw;
document.querySelector('fieldset').onchange = (event) => {
  wantedBackend = event.target.value;
  redraw();
};

for (;;) {
  canvas.ariaBusy = true;
  await new Promise(requestAnimationFrame);
  changed = false;
  try {
    await drawUntilSharp();
  } catch (error) {
    show('error', error.message);
    backend = null;  // A lost device is opened again at the next gesture.
  }
  if (changed) continue;
  canvas.ariaBusy = false;
  await new Promise((resolve) => wake = resolve);
}
