import { describe, expect, test } from 'vitest';
import { darkrift } from 'realmgate/packets';
import { frame, joinTcp, textOf } from '../support/clients.js';
import { startGate } from '../support/gate.js';
import { hasMono, joinCsharp } from '../support/mono.js';

describe.skipIf(!hasMono)('the C# client', () => {
  test('trades frames with another client, and is seen to leave', async () => {
    const gate = await startGate();
    const [csharp, other] = [await joinCsharp(gate), await joinTcp(gate)];
    await csharp.send(frame('from C#'));
    const heard = await other.frames.next();
    expect([textOf(heard), darkrift.sender(heard)]).toEqual(['from C#', csharp.id]);
    other.send(frame('to C#'));
    expect(textOf(await csharp.frames.next())).toBe('to C#');

    await csharp.ask('leave');
    expect(await csharp.next('closed')).toMatchObject({ reason: 'left', unconfirmed: 0 });
    await expect.poll(() => gate.count()).toBe(1);
  });
});
