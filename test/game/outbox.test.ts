import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Mailbox, Outbox } from '../../src/game/outbox.ts';
import { Pacer } from '../../src/net/pacer.ts';

function reader() {
  const writes = [];
  return {
    writes,
    mailbox: new Mailbox({ deliver: (bytes) => writes.push(bytes) }),
    owed: [],
    isListening: false,
  };
}

test('whatever the mix of broadcasts, private frames and flushes, each reader gets its own frames in order', () => {
  const step = fc.record({
    action: fc.constantFrom('broadcast', 'except', 'except', 'send', 'flush', 'flushOne', 'add'),
    who: fc.nat(3),
    size: fc.constantFrom(1, 3, 40_000),
  });
  fc.assert(
    fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
      const outbox = new Outbox(new Pacer());
      const readers = Array.from({ length: 4 }, reader);
      steps.forEach(({ action, who, size }, index) => {
        const [bytes, one] = [Buffer.alloc(size, index), readers[who]];
        const audience = readers.filter((other) => other.isListening && (action !== 'except' || other !== one));
        if (action === 'broadcast' || action === 'except') {
          outbox.broadcast(bytes, action === 'except' ? one.mailbox : undefined);
          for (const { owed } of audience) owed.push(bytes);
        } else if (action === 'send') {
          outbox.send(bytes, one.mailbox);
          one.owed.push(bytes);
        } else if (action === 'add' && !one.isListening) {
          outbox.add(one.mailbox);
          one.isListening = true;
        } else if (action === 'flushOne') outbox.flushOne(one.mailbox);
        else if (action === 'flush') outbox.flush();
      });
      outbox.flush();
      for (const { writes, owed } of readers) expect(Buffer.concat(writes).equals(Buffer.concat(owed))).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a flush is one write for each session, however many have spoken', () => {
  const outbox = new Outbox(new Pacer());
  const readers = Array.from({ length: 50 }, reader);
  for (const { mailbox } of readers) outbox.add(mailbox);
  for (const { mailbox } of readers) outbox.broadcast(Buffer.alloc(45), mailbox);
  outbox.flush();
  expect(readers.map(({ writes }) => writes.map(({ length }) => length))).toEqual(Array(50).fill([49 * 45]));
});

test('what is sent from inside a write reaches each reader once and in order, and spares the exception', () => {
  const action = fc.record({ kind: fc.constantFrom('broadcast', 'except', 'send', 'flushOne'), who: fc.nat(3) });
  const sizes = fc.constantFrom(1, 40_000);
  fc.assert(
    fc.property(fc.array(action, { minLength: 4 }), fc.array(action), sizes, (outer, inner, size) => {
      const outbox = new Outbox(new Pacer());
      let count = 0;
      function act({ kind, who }) {
        const [bytes, one] = [Buffer.alloc(size, count++), readers[who]];
        if (kind === 'flushOne') return outbox.flushOne(one.mailbox);
        for (const other of readers)
          if (kind === 'broadcast' || (kind === 'send') === (other === one)) other.owed.push(bytes);
        if (kind === 'send') outbox.send(bytes, one.mailbox);
        else outbox.broadcast(bytes, kind === 'except' ? one.mailbox : undefined);
      }
      const pending = [...inner];
      const readers = Array.from({ length: 4 }, () => {
        const writes = [];
        const deliver = (bytes) => writes.push(bytes) && pending.length > 0 && act(pending.shift());
        return { writes, owed: [], mailbox: new Mailbox({ deliver }) };
      });
      for (const { mailbox } of readers) outbox.add(mailbox);
      outer.forEach(act);
      for (let round = 0; round <= inner.length; round++) outbox.flush();
      for (const { writes, owed } of readers) expect(Buffer.concat(writes).equals(Buffer.concat(owed))).toBe(true);
    }),
    { seed: 1, numRuns: 200 },
  );
});
