// Draws the part of the meadow that lies around the player.
import type { EntityCopy } from 'realmgate/packets';
import { SIGHT, SIZE, type Fly, type Walker } from '../world.js';
import { find } from './dom.js';

interface Point {
  x: number;
  y: number;
}
type DrawnWalker = EntityCopy<typeof Walker>;
type DrawnFly = EntityCopy<typeof Fly>;

const [GREEN, GOLD, NIGHT] = ['#c8ff7a', '#ffb838', '#07141a'];
/** Each square of this side has one tuft of grass. */
const TUFT = 80;
const SPARKLE_MS = 900;
const SPEECH = { ms: 5000, size: 18, width: 260 };
/** The corners of the window are this far from the player, so that nothing enters or leaves the view on the screen. */
const CORNER = SIGHT - 60;
/** A small window shows less of the meadow, so that names stay legible. */
const SMALLEST_SCALE = 0.7;

export const colourOf = (id: number, alpha = 1): string => `hsl(${(id * 137 + 60) % 360} 85% 72% / ${alpha})`;

/** The same number from 0 to 1 for the same square, on every screen. */
const noise = (a: number, b: number) => Math.abs(Math.sin(a * 127.1 + b * 311.7) * 43758.5) % 1;

function penOf(canvas: HTMLCanvasElement): CanvasRenderingContext2D {
  const pen = canvas.getContext('2d', { alpha: false });
  if (!pen) throw new Error('This browser cannot draw on a canvas.');
  return pen;
}

export class View {
  readonly #pen = penOf(find('meadow', HTMLCanvasElement));
  readonly #mapDot = find('map-dot', HTMLElement);
  readonly #bubbles = new Map<number, { lines: string[]; until: number }>();
  #sparkles: (DrawnFly & { since: number })[] = [];

  sparkle(fly: DrawnFly): void {
    this.#sparkles.push({ ...fly, since: performance.now() });
  }

  bubble(id: number, text: string): void {
    this.#bubbles.set(id, { lines: this.#wrap(text), until: performance.now() + SPEECH.ms });
  }

  /** From the player, who is in the middle, to a point on the screen, unless it is there already. */
  directionTo({ clientX, clientY }: PointerEvent): { dx: number; dy: number } | undefined {
    const [dx, dy] = [Math.round(clientX - innerWidth / 2), Math.round(clientY - innerHeight / 2)];
    return Math.hypot(dx, dy) < 20 ? undefined : { dx, dy };
  }

  draw(now: number, { me, walkers, flies }: { me?: DrawnWalker; walkers: DrawnWalker[]; flies: DrawnFly[] }): void {
    const centre = me ?? { x: SIZE / 2, y: SIZE / 2 };
    const half = this.#aim(centre);
    const isShown = ({ x, y }: Point) => Math.abs(x - centre.x) < half.x + 150 && Math.abs(y - centre.y) < half.y + 150;
    this.#drawGround(centre, half, now);
    for (const fly of flies.filter(isShown)) {
      const isGolden = fly.worth > 1;
      this.#glow(fly, (isGolden ? 50 : 26) + 6 * Math.sin(now / 220 + fly.id), `${isGolden ? GOLD : GREEN}88`);
      this.#disc(fly, isGolden ? 8 : 4, isGolden ? '#ffd25e' : '#f4ffe0');
    }
    for (const walker of walkers.filter(isShown)) if (walker !== me) this.#drawWalker(walker, false);
    if (me) this.#drawWalker(me, true);
    for (const [id, { until }] of this.#bubbles) if (until < now) this.#bubbles.delete(id);
    this.#sparkles = this.#sparkles.filter(({ since }) => now - since < SPARKLE_MS);
    for (const { x, y, worth, since } of this.#sparkles) {
      const age = Math.max(0, now - since) / SPARKLE_MS;
      this.#pen.globalAlpha = 1 - age;
      this.#write(`+${worth}`, x, y - 30 - age * 50, worth > 1 ? GOLD : GREEN, 20 + worth * 3);
    }
    this.#mapDot.style.translate = `${Math.round((100 * centre.x) / SIZE)}% ${Math.round((100 * centre.y) / SIZE)}%`;
  }

  /** Puts a point in the middle of the window, and gives half the width and height of what then shows. */
  #aim({ x, y }: Point): Point {
    const { canvas } = this.#pen;
    const density = Math.min(devicePixelRatio, 2);
    const [width, height] = [Math.round(innerWidth * density), Math.round(innerHeight * density)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const scale = Math.max(Math.hypot(width, height) / 2 / CORNER, SMALLEST_SCALE * density);
    this.#pen.globalAlpha = 1;
    this.#pen.setTransform(scale, 0, 0, scale, width / 2 - x * scale, height / 2 - y * scale);
    return { x: width / 2 / scale, y: height / 2 / scale };
  }

  #drawGround(centre: Point, half: Point, now: number): void {
    const pen = this.#pen;
    pen.fillStyle = NIGHT;
    pen.fillRect(centre.x - half.x, centre.y - half.y, 2 * half.x, 2 * half.y);
    pen.fillStyle = '#0e272a';
    pen.fillRect(-24, -24, SIZE + 48, SIZE + 48);
    const first = (middle: number, reach: number) => Math.max(0, Math.floor((middle - reach) / TUFT) - 1) * TUFT;
    Object.assign(pen, { strokeStyle: '#1b4640', lineWidth: 2 });
    for (let left = first(centre.x, half.x); left < Math.min(SIZE, centre.x + half.x + TUFT); left += TUFT) {
      for (let top = first(centre.y, half.y); top < Math.min(SIZE, centre.y + half.y + TUFT); top += TUFT) {
        const [x, y] = [left + TUFT * noise(left, top), top + TUFT * noise(top, left + 1)];
        pen.beginPath();
        for (const lean of [-6, 0, 6]) {
          pen.moveTo(x + lean / 2, y);
          pen.lineTo(x + lean + 2 * Math.sin(now / 900 + x), y - 14 + Math.abs(lean) / 2);
        }
        pen.stroke();
      }
    }
  }

  #drawWalker({ id, x, y, facing, name }: DrawnWalker, isMe: boolean): void {
    this.#glow({ x, y }, isMe ? 150 : 60, colourOf(id, 0.25));
    this.#disc({ x, y }, 19, colourOf(id));
    const [lookX, lookY] = [6 * Math.cos(facing), 5 * Math.sin(facing)];
    for (const side of [-6, 6]) this.#disc({ x: x + side + lookX, y: y - 3 + lookY }, 3, NIGHT);
    this.#write(name, x, y + 40, isMe ? '#fff' : '#a9c7c4', 16, 150);
    const lines = this.#bubbles.get(id)?.lines ?? [];
    lines.forEach((line, index) => this.#write(line, x, y - 10 - 22 * (lines.length - index), '#fff', SPEECH.size));
  }

  /** Breaks between words where it can, and else anywhere. */
  #wrap(text: string): string[] {
    this.#pen.font = `600 ${SPEECH.size}px system-ui`;
    const fits = (line: string) => this.#pen.measureText(line).width <= SPEECH.width;
    const lines = [];
    let line = '';
    for (const piece of (text.match(/[^ ]* |[^ ]+/g) ?? []).flatMap((word) => (fits(word) ? word : Array.from(word)))) {
      if (fits(line + piece)) line += piece;
      else {
        lines.push(line);
        line = piece;
      }
    }
    return [...lines, line];
  }

  #disc({ x, y }: Point, radius: number, fill: string | CanvasGradient): void {
    this.#pen.beginPath();
    this.#pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.#pen.fillStyle = fill;
    this.#pen.fill();
  }

  #glow({ x, y }: Point, radius: number, colour: string): void {
    const light = this.#pen.createRadialGradient(x, y, 0, x, y, radius);
    light.addColorStop(0, colour);
    light.addColorStop(1, '#0e272a00');
    this.#disc({ x, y }, radius, light);
  }

  #write(text: string, x: number, y: number, fillStyle: string, size: number, widest = SPEECH.width): void {
    Object.assign(this.#pen, { fillStyle, font: `600 ${size}px system-ui`, textAlign: 'center' });
    this.#pen.fillText(text, x, y, widest);
  }
}
