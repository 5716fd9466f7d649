// The game in the browser. With `npm run dev`, open tabs reload when you save this file.
import { Client, Refused } from 'realmgate/client';
import { Coin, HEIGHT, Hero, Walk, WIDTH } from '../world.mjs';

const HELP = 'Get the coin, with the arrow keys or a finger. Open a second tab for a second player.';

const status = document.querySelector('p');
const pen = document.querySelector('canvas')?.getContext('2d');
if (!status || !pen) throw new Error('index.html needs a <p> and a <canvas>.');
const canvas = Object.assign(pen.canvas, { width: WIDTH, height: HEIGHT });

const client = new Client(new URL('..', location.href), { transport: 'websocket' });
client.on('joined', () => (status.textContent = HELP));
client.on('stalled', (isStalled) => (status.textContent = isStalled ? 'Waiting for the server…' : HELP));
client.on('closed', ({ message }) => (status.textContent = `${message} Reload the page to play again.`));
client.join('field').catch((error: unknown) => error instanceof Refused && (status.textContent = error.message));
// Without a goodbye, the server would keep the hero for a while in case the player came back.
addEventListener('pagehide', () => void client.leave());

const keys = new Set<string>();
let finger: { x: number; y: number } | undefined;
addEventListener('keydown', ({ key }) => keys.add(key));
addEventListener('keyup', ({ key }) => keys.delete(key));
addEventListener('blur', () => keys.clear());
canvas.onpointerdown = canvas.onpointermove = ({ buttons, offsetX, offsetY }) => {
  const scale = WIDTH / canvas.clientWidth;
  finger = buttons ? { x: offsetX * scale, y: offsetY * scale } : undefined;
};
canvas.onpointerup = canvas.onpointerleave = () => (finger = undefined);

function direction(from: { x: number; y: number }) {
  if (finger) return { dx: Math.trunc((finger.x - from.x) / 10), dy: Math.trunc((finger.y - from.y) / 10) };
  const held = (key: string) => Number(keys.has(key));
  return { dx: held('ArrowRight') - held('ArrowLeft'), dy: held('ArrowDown') - held('ArrowUp') };
}

const disc = ({ x, y }: { x: number; y: number }, radius: number, colour: string, label = '') => {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour }).fill();
  Object.assign(pen, { fillStyle: '#10151c', font: 'bold 16px system-ui', textAlign: 'center' });
  pen.fillText(label, x, y + 6);
};

requestAnimationFrame(function frame() {
  requestAnimationFrame(frame);
  const { entities } = client;
  const [me] = entities.mine(Hero);
  if (me) entities.input(Walk, direction(entities.drawn(me)));
  pen.clearRect(0, 0, WIDTH, HEIGHT);
  for (const coin of entities.all(Coin)) disc(entities.drawn(coin), 9, 'gold');
  for (const hero of entities.all(Hero))
    disc(entities.drawn(hero), 18, hero === me ? 'lightgreen' : 'lightskyblue', String(hero.coins));
});
