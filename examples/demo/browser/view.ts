// Draws the meadow. The server sends 20 scenes a second, and each thing glides to its newest place.
import type { OutputOf } from 'realmgate/packets';
import { HEIGHT, WIDTH, type Caught, type Scene } from '../packets.js';

interface Point {
  x: number;
  y: number;
}
type Sprite<T> = T & { at: Point };
type Sprites<T> = Map<number, Sprite<T>>;

const GREEN = '#c8ff7a';
const GOLD = '#ffb838';
const GRASS = Array.from({ length: 260 }, () => ({ x: Math.random() * WIDTH, y: Math.random() * HEIGHT }));

const follow = <T extends Point & { id: number }>(old: Sprites<T>, things: T[]): Sprites<T> =>
  new Map(things.map((it) => [it.id, { ...it, at: old.get(it.id)?.at ?? { x: it.x, y: it.y } }]));

export class View {
  names = new Map<number, string>();
  readonly #pen: CanvasRenderingContext2D;
  #me = 0;
  #walkers: Sprites<OutputOf<typeof Scene>['walkers'][number]> = new Map();
  #flies: Sprites<OutputOf<typeof Scene>['flies'][number]> = new Map();
  #sparkles: (OutputOf<typeof Caught> & { since: number })[] = [];
  readonly #bubbles = new Map<number, { text: string; until: number }>();
  #drawnAt = 0;

  constructor(canvas: HTMLCanvasElement) {
    const pen = canvas.getContext('2d');
    if (!pen) throw new Error('This browser cannot draw on a canvas.');
    this.#pen = pen;
    requestAnimationFrame(this.#draw);
  }

  start(me: number): void {
    this.#me = me;
    for (const things of [this.#walkers, this.#flies, this.#bubbles]) things.clear();
  }

  moveTo({ walkers, flies }: OutputOf<typeof Scene>): void {
    this.#walkers = follow(this.#walkers, walkers);
    this.#flies = follow(this.#flies, flies);
  }

  sparkle(caught: OutputOf<typeof Caught>): void {
    this.#sparkles = [...this.#sparkles.slice(-30), { ...caught, since: performance.now() }];
  }

  bubble(id: number, text: string): void {
    this.#bubbles.set(id, { text, until: performance.now() + 5000 });
  }

  /** From the player to a point on the screen, unless it is there already. */
  directionTo({ clientX, clientY }: PointerEvent): { dx: number; dy: number } | undefined {
    const screen = new DOMPoint(clientX * devicePixelRatio, clientY * devicePixelRatio);
    const { x, y } = screen.matrixTransform(this.#pen.getTransform().inverse());
    const me = this.#walkers.get(this.#me);
    if (!me || Math.hypot(x - me.x, y - me.y) < 20) return undefined;
    return { dx: Math.round(x - me.x), dy: Math.round(y - me.y) };
  }

  readonly #draw = (now: number): void => {
    requestAnimationFrame(this.#draw);
    const ease = 1 - Math.exp((this.#drawnAt - now) / 55);
    this.#drawnAt = now;
    for (const { at, x, y } of [...this.#walkers.values(), ...this.#flies.values()]) {
      at.x += (x - at.x) * ease;
      at.y += (y - at.y) * ease;
    }
    this.#aim();
    this.#drawGround(now);
    for (const { id, at, isGolden } of this.#flies.values()) {
      this.#glow(at, (isGolden ? 50 : 26) + 6 * Math.sin(now / 220 + id), `${isGolden ? GOLD : GREEN}88`);
      this.#disc(at, isGolden ? 8 : 4, isGolden ? '#ffd25e' : '#f4ffe0');
    }
    for (const walker of this.#walkers.values()) this.#drawWalker(walker, now);
    for (const { x, y, worth, since } of this.#sparkles) {
      const age = (now - since) / 900;
      this.#pen.globalAlpha = Math.max(0, 1 - age);
      this.#write(`+${worth}`, x, y - 30 - age * 50, worth > 1 ? GOLD : GREEN, 20 + worth * 3);
    }
  };

  /** Fills the window with the meadow, and follows the player where not all of it fits. */
  #aim(): void {
    const { canvas } = this.#pen;
    const [width, height] = [Math.round(innerWidth * devicePixelRatio), Math.round(innerHeight * devicePixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const margin = 60;
    const scale = Math.max(width / (WIDTH + 2 * margin), height / (HEIGHT + 2 * margin));
    const { x, y } = this.#walkers.get(this.#me)?.at ?? { x: WIDTH / 2, y: HEIGHT / 2 };
    const shift = (screen: number, at: number, size: number) =>
      Math.min(margin * scale, Math.max(screen - (size + margin) * scale, screen / 2 - at * scale));
    this.#pen.globalAlpha = 1;
    this.#pen.setTransform(scale, 0, 0, scale, shift(width, x, WIDTH), shift(height, y, HEIGHT));
  }

  #drawGround(now: number): void {
    const pen = this.#pen;
    pen.fillStyle = '#07141a';
    pen.fillRect(-100, -100, WIDTH + 200, HEIGHT + 200);
    pen.beginPath();
    pen.roundRect(-24, -24, WIDTH + 48, HEIGHT + 48, 40);
    pen.fillStyle = '#0e272a';
    pen.fill();
    pen.beginPath();
    for (const { x, y } of GRASS) {
      for (const lean of [-6, 0, 6]) {
        pen.moveTo(x + lean / 2, y);
        pen.lineTo(x + lean + 2 * Math.sin(now / 900 + x), y - 14 + Math.abs(lean) / 2);
      }
    }
    Object.assign(pen, { strokeStyle: '#1b4640', lineWidth: 2, lineCap: 'round' }).stroke();
  }

  #drawWalker({ id, at, x, y }: Sprite<Point & { id: number }>, now: number): void {
    const hue = (id * 137 + 60) % 360;
    this.#glow(at, id === this.#me ? 150 : 80, `hsl(${hue} 90% 70% / 0.25)`);
    this.#disc(at, 19, `hsl(${hue} 85% 72%)`);
    const [lookX, lookY] = [7 * Math.tanh((x - at.x) / 8), 5 * Math.tanh((y - at.y) / 8)];
    for (const side of [-6, 6]) this.#disc({ x: at.x + side + lookX, y: at.y - 3 + lookY }, 3, '#07141a');
    this.#write(this.names.get(id) ?? '', at.x, at.y + 40, id === this.#me ? '#fff' : '#a9c7c4', 16);
    const bubble = this.#bubbles.get(id);
    if (bubble && now < bubble.until) this.#write(bubble.text, at.x, at.y - 32, '#fff', 18);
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

  #write(text: string, x: number, y: number, fillStyle: string, size: number): void {
    Object.assign(this.#pen, { fillStyle, font: `600 ${size}px system-ui`, textAlign: 'center' }).fillText(text, x, y);
  }
}
