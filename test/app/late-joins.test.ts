import { setTimeout as sleep } from 'node:timers/promises';
import { Admission } from 'realmgate';
import { describe, expect, onTestFinished, test } from 'vitest';
import { duels } from '../matchmaker/support.ts';
import { arena, client, guest } from '../rooms/support.ts';
import { startGate } from '../support/gate.ts';

const REQUESTS = [{ channel: 'one' }, { room: 'arena' }, { match: 'duel' }];
const JOINS = ['tcp', 'websocket', 'socket.io'].flatMap((transport) => REQUESTS.map((request) => [transport, request]));

// An unhandled rejection would end the program that embeds Realmgate.
describe.each(['check', 'enter'])('an answer from %s after the stop rejects nothing', (hook) => {
  test.each(JOINS)('by %s, for %j', async (transport, request) => {
    const rejections = [];
    const note = (error) => rejections.push(error);
    process.on('unhandledRejection', note);
    onTestFinished(() => process.off('unhandledRejection', note));

    const answers = [];
    const hang = (_, { use }) => use(Admission)[hook](() => new Promise((resolve) => answers.push(resolve)));
    const gate = await startGate({ ...duels({}, hang), rooms: [arena()], limits: { stop_seconds: 1 } });
    const tokens = [(await guest(gate)).token, (await guest(gate)).token];
    const joins = Promise.allSettled(tokens.map((token) => client(gate, { transport }, token).join(request)));
    await expect.poll(() => answers.length, { timeout: 5000 }).toBe(2);
    // So short a stop may report that it gave up on the waiting requests.
    await Promise.allSettled([gate.stop()]);
    for (const answer of answers) answer();
    expect(await joins).toMatchObject([{ status: 'rejected' }, { status: 'rejected' }]);
    await sleep(50);
    expect(rejections).toEqual([]);
  });
});
