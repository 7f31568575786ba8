// Turns dragging, pinching, the wheel and keys into calls of `move(from, to, factor)`: what was at
// the point `from` goes to `to`, and grows by `factor`. Points are in CSS pixels.
export function followGestures(element, move) {
  const pointers = new Map();
  const pointOf = (event) => ({x: event.clientX, y: event.clientY});

  // The middle of the first two fingers, and how far apart they are.
  function grip() {
    const [a, b = a] = pointers.values();
    return {x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) || 1};
  }

  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
  };
  element.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return;
    const before = grip();
    pointers.set(event.pointerId, pointOf(event));
    const after = grip();
    move(before, after, after.spread / before.spread);
  };
  element.onpointerup = element.onpointercancel = (event) => pointers.delete(event.pointerId);
  element.ondblclick = (event) => move(pointOf(event), pointOf(event), 2);

  element.addEventListener('wheel', (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    move(pointOf(event), pointOf(event), Math.exp(-pixels / 400));
  }, {passive: false});

  element.onkeydown = (event) => {
    const steps = {ArrowLeft: [40, 0], ArrowRight: [-40, 0], ArrowUp: [0, 40], ArrowDown: [0, -40]};
    const step = steps[event.key];
    const factor = {'+': 1.25, '=': 1.25, '-': 0.8}[event.key];
    if (event.ctrlKey || event.metaKey || !(step || factor)) return;
    const [x, y] = step ?? [0, 0];
    const middle = {x: element.clientWidth / 2, y: element.clientHeight / 2};
    move(middle, {x: middle.x + x, y: middle.y + y}, factor ?? 1);
  };
}
