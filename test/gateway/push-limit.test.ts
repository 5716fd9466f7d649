import { expect, test } from 'vitest';
import { arena, ask } from '../rooms/support.ts';
import { lobby } from '../support/clients.ts';
import { startGate } from '../support/gate.ts';

test.each([
  ['watch_servers', 'get_active_servers', {}, (gate) => gate.admin.drainChannel({ id: 'one', seconds: 600 })],
  ['watch_rooms', 'get_rooms', { room: 'arena' }, (gate) => ask(gate, { room: 'arena' })],
])('past push_bytes_per_second, %s waits its turn while %s is answered', async (watch, get, query, change) => {
  const gate = await startGate({ rooms: [arena()], limits: { push_bytes_per_second: 1 } });
  const watchers = await Promise.all([1, 2, 3].map(() => lobby(gate)));
  const [before] = await Promise.all(watchers.map((one) => one.ask(watch, query)));
  const pushes = [];
  for (const { socket } of watchers) socket.onAny((_, list) => pushes.push(list));
  await change(gate);
  await expect.poll(() => pushes.length).toBeGreaterThan(0);
  // A push that had gone out with the first would come before this answer.
  const answers = await Promise.all(watchers.map((one) => one.ask(get, query)));
  expect(pushes).toEqual([answers[0]]);
  for (const answer of answers) expect(answer).not.toEqual(before);
});
