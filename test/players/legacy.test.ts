import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { readConfig } from 'realmgate';
import { expect, test } from 'vitest';
import { Inbox } from '../support/clients.ts';
import { run } from '../support/command.ts';
import { startGate } from '../support/gate.ts';
import { scratch } from '../support/scratch.ts';

const example = (name) => fileURLToPath(new URL(`../../examples/legacy/${name}`, import.meta.url));

async function openClient(gate) {
  const { port } = await gate.row('changan-1');
  const { child, exited } = run(process.execPath, [example('client.js'), String(port)], { stdio: 'pipe' });
  const lines = new Inbox();
  createInterface(child.stdout).on('line', lines.push);
  return { exited, type: (line) => (child.stdin.write(`${line}\n`), lines.next()) };
}

test('the legacy example logs a stock client in through a cipher, and keeps its hero across a restart', async () => {
  const config = readConfig(example('realmgate.yaml'));
  const channels = config.channels.map((channel) => ({ ...channel, port: 0 }));
  const gate = await startGate({ ...config, channels, listen: { port: 0 }, store: undefined, data: scratch() });
  const stranger = await openClient(gate);
  expect(await stranger.type('login demo wrong')).toBe('Wrong account or password.');
  await stranger.exited;
  const first = await openClient(gate);
  expect(await first.type('login 小龙女 gumu')).toBe('小龙女, level 1');
  expect(await first.type('/train')).toBe('小龙女, level 2');
  await gate.stop();
  await gate.start();
  expect(await (await openClient(gate)).type('login 小龙女 gumu')).toBe('小龙女, level 2');
});
