import { join } from 'node:path';
import { Client } from 'realmgate/client';
import { expect, onTestFinished, test } from 'vitest';
import { arena } from '../rooms/support.ts';
import { Invite } from '../exhaustion/fixtures/social-game.js';
import { ask, seatTwo, startCommand } from '../exhaustion/support.ts';

const times = (length, make) => Promise.all(Array.from({ length }, (_, index) => make(index)));

test.skipIf(process.platform !== 'linux')(
  'floods of invitations and of match waits cost only their sender',
  async () => {
    const plugins = [join(import.meta.dirname, '../exhaustion/fixtures/social-game.js')];
    const limits = { exempt: ['127.0.0.1'], requests_per_second: 1e6, frames_per_second: 1e6 };
    const gate = await startCommand(
      { plugins, limits, rooms: [arena()] },
      'export NODE_OPTIONS=--max-old-space-size=96',
    );
    const expectPlay = await seatTwo(gate, [{ name: 'ann' }, { name: 'bob' }]);
    async function seat(request) {
      const client = new Client(gate.url, { transport: 'tcp' });
      onTestFinished(() => client.close());
      await client.join(request);
      return client;
    }

    const [eve, ...others] = await times(26, (index) => seat({ channel: 'one', name: `player ${index}` }));
    const heard = [];
    for (const other of others) other.on('party_invitation', ({ from }) => heard.push(from));
    const began = performance.now();
    for (let round = 0; round < 10; round++) {
      const invite = (index) => eve.call(Invite, { to: `player ${1 + (index % 25)}` }).catch(({ code }) => code);
      const [outcomes] = await Promise.all([times(200, invite), expectPlay()]);
      expect(new Set(outcomes)).toContain('limit');
    }
    await others[0].call(Invite, { to: 'player 2' });
    await expect.poll(() => heard).toContain('player 1');
    // The burst, and one more every three seconds.
    expect(heard.filter((from) => from === 'player 0').length).toBeLessThanOrEqual(
      20 + (performance.now() - began) / 3000,
    );

    // Empty objects take the most heap for their bytes. The larger requests are within 16 KiB, and 256 would take 80 MB.
    const paddings = [1000, 5000].map((count) => Array(count).fill({}));
    const statuses = {};
    await times(10, async (lane) => {
      for (let index = lane; index < 600; index += 10) {
        const body = { match: 'duel', name: `eve ${index}`, map: `nowhere ${index}`, padding: paddings[index % 2] };
        const { status } = await ask(gate.url, 'POST', '/lobby/tickets', { body, from: '127.0.1.1' });
        statuses[status] = (statuses[status] ?? 0) + 1;
      }
      await expectPlay();
    });
    expect(statuses).toEqual({ 202: 256, 429: 300 - 256, 400: 300 });
    const [cy, di] = await times(2, (index) => seat({ match: 'duel', name: `duellist ${index}`, map: 'ice' }));
    expect([cy.seat.channel, di.seat.channel]).toEqual([expect.stringMatching(/^arena\./), cy.seat.channel]);
  },
);
