import { expect, test } from 'vitest';
import { Said, Say } from '../../examples/chat/chat.packets.js';
import { joinTcp } from '../support/clients.js';
import { startGate } from '../support/gate.js';

test('the chat example answers players and the console, before and after a reload', async () => {
  const gate = await startGate({ plugins: ['./examples/chat/chat.ts'] });
  const client = await joinTcp(gate);
  client.send(Say.encode({ text: 'hello' }));
  expect(Said.decode(await client.frames.next())).toEqual({ from: 1, text: 'hello' });

  const reloaded = await gate.rest('POST', '/admin/plugins/chat/reload');
  expect(reloaded).toMatchObject({ status: 200, body: { name: 'chat', reloads: 1 } });
  expect(await gate.rest('POST', '/admin/commands', { line: 'say good  night' })).toEqual({
    status: 200,
    body: { output: '' },
  });
  expect(Said.decode(await client.frames.next())).toEqual({ from: 0, text: 'good night' });
  expect((await gate.rest('GET', '/admin/plugins')).body).toContainEqual(
    expect.objectContaining({ name: 'chat', source: './examples/chat/chat.ts', built_in: false, errors: 0 }),
  );
});
