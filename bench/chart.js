// Draws docs/images/performance.svg from the "Players held" rows of docs/performance.md.
import { readFileSync, writeFileSync } from 'node:fs';

const docs = new URL('../docs/', import.meta.url);
const rows = readFileSync(new URL('performance.md', docs), 'utf8').matchAll(
  /^\| Players held, (one zone|rooms of \d+), (.+?) \| ([\d,]+) \| Colyseus \| ([\d,]+) /gm,
);
const groups = new Map();
for (const [, rooms, transport, ours, theirs] of rows) {
  groups.set(rooms, { ...(groups.get(rooms) ?? { Colyseus: theirs }), [`Realmgate, ${transport}`]: ours });
}

const number = (text) => Number(text.replaceAll(',', ''));
const most = Math.max(...[...groups.values()].flatMap(Object.values).map(number));
const shapes = [];
let y = 0;
for (const [rooms, bars] of groups) {
  shapes.push(`<text x="16" y="${(y += 34)}" font-weight="600">Players held on one core, in ${rooms}</text>`);
  for (const [name, players] of Object.entries(bars).sort(([, a], [, b]) => number(b) - number(a))) {
    const width = Math.round((400 * number(players)) / most);
    shapes.push(
      `<text x="16" y="${(y += 26)}">${name}</text><text x="${188 + width}" y="${y}">${players}</text>`,
      `<rect x="180" y="${y - 14}" width="${width}" height="18" fill="${name === 'Colyseus' ? '#9aa0a6' : '#3b6fd4'}"/>`,
    );
  }
}
const size = `width="650" height="${y + 20}"`;
const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="system-ui, sans-serif" font-size="14">`;
writeFileSync(
  new URL('images/performance.svg', docs),
  [svg, `<rect ${size} fill="#fff"/>`, ...shapes, '</svg>\n'].join('\n'),
);
