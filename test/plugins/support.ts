import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { definePacket, t } from 'realmgate/packets';
import { startGame } from 'realmgate/testing';
import { scratch } from '../support/scratch.js';

export const Ask = definePacket({ name: 'Ask', tag: 1, subject: 1, fields: { n: t.u32 } });
export const Answer = definePacket({ name: 'Answer', tag: 1, subject: 2, fields: { n: t.u32, by: t.string } });

/** A plugin's source. `body` is the inside of its module's object, and the context is `c`. */
export const source = (name, body, top = '') => `import * as rg from 'realmgate';
import { definePacket, t } from 'realmgate/packets';
const Ask = definePacket({ name: 'Ask', tag: 1, subject: 1, fields: { n: t.u32 } });
const Answer = definePacket({ name: 'Answer', tag: 1, subject: 2, fields: { n: t.u32, by: t.string } });
${top}
export default rg.definePlugin({ name: '${name}', modules: [(c) => ({ ${body} })] });
`;

/** The statement that answers each `Ask` as `by`. */
export const answer = (by) => `c.use(rg.Game).on(Ask, ({ n }, session) => session.send(Answer, { n, by: ${by} }));`;

/** A folder with these files and no node_modules. */
export function project(files = {}) {
  const root = scratch();
  function write(name, text) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  for (const [name, text] of Object.entries(files)) write(name, text);
  return { root, write };
}

export async function play(config, options) {
  const game = await startGame(config, options);
  onTestFinished(game.stop);
  return game;
}

/** Runs a project whose plugins are, by default, its files. */
export async function playProject(files, config = {}) {
  const { root, write } = project(files);
  const game = await play({ root, plugins: Object.keys(files).map((name) => `./${name}`), ...config });
  const info = async (name) => (await game.gate.admin.listPlugins()).find((one) => one.name === name);
  return { ...game, root, write, info, reload: (name) => game.gate.admin.reloadPlugin({ name }) };
}

export async function whoAnswers(client) {
  client.send(Ask, { n: 0 });
  return (await client.next(Answer)).by;
}
