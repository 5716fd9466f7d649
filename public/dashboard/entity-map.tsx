import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

export interface Layer {
  colour: string;
  points: [id: number, x: number, y: number][];
}

/** The place at the middle of the map, and how many pixels a unit takes. */
interface Camera {
  x: number;
  y: number;
  scale: number;
}

type Size = { width: number; height: number };

const MARGIN = 0.85;
const GRID_PIXELS = 60;
const PICK_PIXELS = 12;

function fitted(layers: Layer[], { width, height }: Size): Camera {
  const points = layers.flatMap((layer) => layer.points);
  const spanOf = (axis: 1 | 2) => {
    const values = points.map((point) => point[axis]);
    const [low, high] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 0];
    return { middle: (low + high) / 2, length: high - low || 100 };
  };
  const [across, down] = [spanOf(1), spanOf(2)];
  return { x: across.middle, y: down.middle, scale: MARGIN * Math.min(width / across.length, height / down.length) };
}

const pixelOf = (x: number, y: number, camera: Camera, { width, height }: Size): [number, number] => [
  width / 2 + (x - camera.x) * camera.scale,
  height / 2 + (y - camera.y) * camera.scale,
];

function drawGrid(pen: CanvasRenderingContext2D, camera: Camera, size: Size): void {
  const power = 10 ** Math.floor(Math.log10(GRID_PIXELS / camera.scale));
  const step = power * ([1, 2, 5].find((times) => power * times * camera.scale >= GRID_PIXELS) ?? 10);
  const linesAround = (middle: number, pixels: number) => {
    const first = Math.ceil((middle - pixels / 2 / camera.scale) / step);
    return Array.from({ length: pixels / GRID_PIXELS + 1 }, (_, at) => (first + at) * step);
  };
  const line = (value: number, left: number, top: number, width: number, height: number) => {
    pen.globalAlpha = 0.15;
    pen.fillRect(left, top, width, height);
    pen.globalAlpha = 1;
    pen.fillText(String(Number(value.toPrecision(10))), left + 4, top + 12);
  };
  for (const x of linesAround(camera.x, size.width)) line(x, pixelOf(x, 0, camera, size)[0], 0, 1, size.height);
  for (const y of linesAround(camera.y, size.height)) line(y, 0, pixelOf(0, y, camera, size)[1], size.width, 1);
}

function draw(canvas: HTMLCanvasElement, layers: Layer[], camera: Camera, size: Size, chosen?: number): void {
  [canvas.width, canvas.height] = [size.width * devicePixelRatio, size.height * devicePixelRatio];
  const pen = canvas.getContext('2d');
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = getComputedStyle(canvas).color;
  drawGrid(pen, camera, size);
  const count = (layer: Layer) => layer.points.length;
  // The few lie on top of the many.
  for (const layer of layers.toSorted((a, b) => count(b) - count(a))) {
    const radius = count(layer) > 1000 ? 1.5 : 3.5;
    pen.fillStyle = layer.colour;
    for (const [, x, y] of layer.points) {
      pen.beginPath();
      pen.arc(...pixelOf(x, y, camera, size), radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }
  const [, x, y] = layers.flatMap(({ points }) => points).find(([id]) => id === chosen) ?? [];
  if (x === undefined || y === undefined) return;
  Object.assign(pen, { strokeStyle: getComputedStyle(document.body).color, lineWidth: 2 });
  pen.beginPath();
  pen.arc(...pixelOf(x, y, camera, size), 9, 0, 2 * Math.PI);
  pen.stroke();
}

/** Entities as dots. The camera holds still while they move, unless one leaves the map before anyone has steered it. */
export function EntityMap(props: { layers: Layer[]; chosen: number | undefined; choose: (id: number) => void }) {
  const { layers, chosen, choose } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const [size, setSize] = useState<Size>({ width: 1, height: 1 });
  const [steered, steer] = useState<Camera>();
  const fit = useRef<{ camera: Camera; size: Size }>(undefined);
  const dragged = useRef(0);

  const holdsAll = (camera: Camera) =>
    layers.every(({ points }) =>
      points.every(([, x, y]) => {
        const [left, top] = pixelOf(x, y, camera, size);
        return left >= 0 && left <= size.width && top >= 0 && top <= size.height;
      }),
    );
  if (fit.current?.size !== size || !holdsAll(fit.current.camera)) fit.current = { camera: fitted(layers, size), size };
  const camera = steered ?? fit.current.camera;

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry?.contentRect.width && setSize(entry.contentRect));
    if (canvas.current) observer.observe(canvas.current);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => void (canvas.current && draw(canvas.current, layers, camera, size, chosen)));

  /** The place under this pixel stays there. */
  function zoom(times: number, left = size.width / 2, top = size.height / 2): void {
    const shift = (1 - 1 / times) / camera.scale;
    const [x, y] = [camera.x + (left - size.width / 2) * shift, camera.y + (top - size.height / 2) * shift];
    steer({ x, y, scale: camera.scale * times });
  }

  function drag({ buttons, movementX, movementY }: PointerEvent): void {
    if (buttons !== 1) return;
    dragged.current += Math.hypot(movementX, movementY);
    steer({ ...camera, x: camera.x - movementX / camera.scale, y: camera.y - movementY / camera.scale });
  }

  function pick({ offsetX, offsetY }: MouseEvent): void {
    if (dragged.current > PICK_PIXELS / 2) return;
    let nearest: { id?: number; distance: number } = { distance: PICK_PIXELS };
    for (const [id, x, y] of layers.flatMap(({ points }) => points)) {
      const [left, top] = pixelOf(x, y, camera, size);
      const distance = Math.hypot(left - offsetX, top - offsetY);
      if (distance < nearest.distance) nearest = { id, distance };
    }
    if (nearest.id !== undefined) choose(nearest.id);
  }

  return (
    <div class="map panel">
      <canvas
        ref={canvas}
        class="faint"
        role="img"
        aria-label="Map"
        onClick={pick}
        onPointerDown={() => (dragged.current = 0)}
        onPointerMove={drag}
        onWheel={(event) => {
          event.preventDefault();
          zoom(event.deltaY < 0 ? 1.2 : 1 / 1.2, event.offsetX, event.offsetY);
        }}
      />
      <div class="bar">
        <button aria-label="Zoom in" onClick={() => zoom(2)}>
          +
        </button>
        <button aria-label="Zoom out" onClick={() => zoom(1 / 2)}>
          −
        </button>
        <button
          onClick={() => {
            steer(undefined);
            setSize({ width: size.width, height: size.height });
          }}
        >
          Fit
        </button>
      </div>
    </div>
  );
}
