import { expect, test } from 'vitest';
import { seatTwo, startCommand } from './support.ts';

const CHATTERBOX = `${import.meta.dirname}/fixtures/chatterbox.js`;

test('a log that nobody reads holds up nothing, keeps a bounded backlog, and goes on', async () => {
  const gate = await startCommand({ store: 'memory', plugins: [CHATTERBOX] });
  const expectPlay = await seatTwo(gate);
  const chatter = (line) => gate.rest('POST', '/admin/commands', { line });
  gate.running.child.stdout.pause();
  expect(await chatter('chatter 20000')).toMatchObject({ status: 200 });
  await expectPlay();
  gate.running.child.stdout.resume();
  await expect.poll(() => chatter('chatter 1').then(() => gate.running.output.includes('"of":1,'))).toBe(true);
  expect(gate.running.output.length).toBeLessThan(6_000_000);
});
