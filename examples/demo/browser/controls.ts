import { canvas, chatInput, dashButton } from './ui.js';
import type { View } from './view.js';

interface Actions {
  steer: (direction: { dx: number; dy: number }) => unknown;
  dash: () => unknown;
}

/** Turns keys, and a held mouse button or finger, into a direction. It is sent only when it changes. */
export function readControls(view: View, { steer, dash }: Actions): void {
  const keys = new Set<string>();
  const held = (...codes: string[]) => Number(codes.some((code) => keys.has(code)));
  let pointer: PointerEvent | undefined;
  let last = '';

  function update() {
    const direction = (pointer && view.directionTo(pointer)) ?? {
      dx: held('ArrowRight', 'KeyD') - held('ArrowLeft', 'KeyA'),
      dy: held('ArrowDown', 'KeyS') - held('ArrowUp', 'KeyW'),
    };
    if (last !== (last = `${direction.dx} ${direction.dy}`)) steer(direction);
  }

  addEventListener('keydown', (event) => {
    if (event.target instanceof HTMLInputElement || event.target instanceof HTMLButtonElement) return;
    if (event.code === 'Space') dash();
    if (event.code === 'Enter') {
      event.preventDefault();
      chatInput.focus();
    }
    keys.add(event.code);
    update();
  });
  addEventListener('keyup', ({ code }) => keys.delete(code) && update());
  addEventListener('blur', () => keys.clear());
  canvas.addEventListener('pointerdown', (event) => canvas.setPointerCapture((pointer = event).pointerId));
  canvas.addEventListener('pointermove', (event) => (pointer &&= event));
  canvas.addEventListener('lostpointercapture', () => (pointer = undefined));
  dashButton.addEventListener('pointerdown', dash);
  setInterval(update, 50);
}
