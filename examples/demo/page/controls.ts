import { part } from './dom.js';
import type { View } from './view.js';

/** Follows the keys, and a held mouse button or finger. The function that it returns says what is pressed now. */
export function readControls(view: View): () => { dx: number; dy: number; dash: boolean } {
  const canvas = part('meadow');
  const keys = new Set<string>();
  const held = (...codes: string[]) => Number(codes.some((code) => keys.has(code)));
  let pointer: PointerEvent | undefined;
  /** A tap may be over before the next frame. */
  let wasDashTapped = false;

  addEventListener('keydown', ({ code, target }) => {
    if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) return;
    if (code === 'Space' && !(target instanceof HTMLButtonElement)) wasDashTapped = true;
    keys.add(code);
  });
  addEventListener('keyup', ({ code }) => keys.delete(code));
  addEventListener('blur', () => keys.clear());
  canvas.addEventListener('pointerdown', (event) => canvas.setPointerCapture((pointer = event).pointerId));
  canvas.addEventListener('pointermove', (event) => (pointer &&= event));
  canvas.addEventListener('lostpointercapture', () => (pointer = undefined));
  part('dash').addEventListener('pointerdown', (event) => {
    // The button must not take the focus.
    event.preventDefault();
    wasDashTapped = true;
  });

  return () => {
    const direction = (pointer && view.directionTo(pointer)) ?? {
      dx: held('ArrowRight', 'KeyD') - held('ArrowLeft', 'KeyA'),
      dy: held('ArrowDown', 'KeyS') - held('ArrowUp', 'KeyW'),
    };
    const dash = wasDashTapped;
    wasDashTapped = false;
    return { ...direction, dash };
  };
}
