// Requests at the server, and answers at the client and in the inspector.
import assert from 'node:assert/strict';
import { PendingCalls } from '../../src/client/calls.ts';
import { Declined, Game } from '../../src/index.ts';
import { inspectFrame } from '../../src/inspection/index.ts';
import * as packets from '../../src/packets/index.ts';
import { mutateBytes } from './mutate.ts';
import { exchange, serverTarget } from './server.ts';

const { callFrame, darkrift, darkriftFrame, defineCall, numberCall, t } = packets;

const fields = { text: t.string, counts: t.map(t.u8, t.varint), title: t.optional(t.enum(['sir', 'dame'])) };
const VALUE = { text: 'héllo', counts: new Map([[1, -300]]), title: 'dame' };
const Echo = defineCall({ name: 'Echo', tag: 1, subject: 1, request: fields, reply: fields });
const Bare = defineCall({ name: 'Bare', tag: 1, subject: 2 });
export const CALLS = [Echo, Bare];

const REQUESTS = [Echo.request.encode(VALUE), Bare.request.encode()].map((frame) => numberCall(frame, 1));
const ANSWERS = [
  numberCall(Echo.reply.encode(VALUE), 1),
  packets.encodeDecline(packets.callKeyOf(Echo.description), 1, { code: 'no', message: 'Not now.' }),
];
export const CALL_FRAMES = [...REQUESTS, ...ANSWERS].map((frame) => Buffer.from(frame));

/** One of these frames, perhaps with a changed body, in a frame of the right size that is within the limit. */
function changed(random, frames) {
  const frame = random.pick(frames);
  const body = Buffer.from(darkrift.body(frame));
  const header = { version: Number(random.chance(0.95)), tag: 255, subject: darkrift.subject(frame) };
  return Buffer.from(darkriftFrame(header, random.chance(0.15) ? body : mutateBytes(random, [body]).subarray(0, 4000)));
}

export const callParsers = {
  'call-answers'() {
    const catalog = packets.catalogOf(CALLS);
    return {
      make: (random) => changed(random, ANSWERS),
      async run(frame) {
        const pending = new PendingCalls();
        const settled = pending.add(Echo, Echo.request.encode(VALUE), 1, () => {});
        pending.settle(frame);
        pending.rejectAll();
        const { status } = inspectFrame(catalog, frame);
        return settled.then(
          () => assert.equal(status, 'matched'),
          (error) => (assert.ok(error instanceof Declined), error.code === 'no'),
        );
      },
    };
  },
};

export const callServers = {
  'call-requests': () =>
    serverTarget((gate) => {
      const game = gate.use(Game);
      const catalog = packets.catalogOf(CALLS);
      for (const call of CALLS) game.on(call, (request) => request);
      return {
        make: (random) => random.list(6, () => changed(random, REQUESTS)),
        async run(requests) {
          const text = await exchange(game.channels.get('open').port, [
            ...requests,
            darkriftFrame({ tag: 255, subject: 0 }),
          ]);
          const answers = [];
          const keep = (frame) => packets.isCallFrame(frame) && answers.push(Buffer.from(frame));
          // An open channel's greeting takes four bytes.
          new packets.FrameCutter(packets.darkriftFraming, Infinity).push(
            Buffer.from(text, 'latin1').subarray(4),
            keep,
          );
          const readable = requests.filter(callFrame.hasHeader);
          assert.deepEqual(answers.map(callFrame.id), readable.map(callFrame.id), 'Each request has one answer.');
          for (const [index, request] of readable.entries())
            assert.equal(inspectFrame(catalog, request).status === 'matched', !callFrame.isDecline(answers[index]));
          return !answers.every(callFrame.isDecline);
        },
      };
    }),
};
