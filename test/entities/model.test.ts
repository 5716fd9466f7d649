import { test } from 'vitest';
import { joined, TRANSPORTS } from '../client/support.ts';
import { runModel, shown, TYPES } from './model.ts';

const SEEDS = Number(process.env.MODEL_SEEDS ?? 1);
const rounds = Number(process.env.MODEL_STEPS ?? 50);
const runs = TRANSPORTS.flatMap((transport, index) =>
  Array.from({ length: SEEDS }, (_, seed) => [transport, 1 + index + seed * TRANSPORTS.length]),
);

test.each(runs)('by %s, every client holds what the server says that it sees (seed %i)', (transport, seed) =>
  runModel({
    seed,
    rounds,
    transport,
    async connect(url) {
      const client = await joined(url, { transport });
      // The copies are also kept by the events alone, which must come to the same.
      const heard = new Map();
      for (const type of TYPES) {
        const note = (copy) => heard.set(copy.id, shown(type, copy, copy.gold !== undefined));
        client.entities.on(type, { enter: note, change: note, leave: ({ id }) => heard.delete(id) });
      }
      const listed = () => TYPES.flatMap((type) => client.entities.all(type).map((copy) => heard.get(copy.id)));
      return {
        id: client.seat.session,
        leave: () => client.leave(),
        copies: () => (listed().length === heard.size ? listed() : []),
      };
    },
  }),
);
