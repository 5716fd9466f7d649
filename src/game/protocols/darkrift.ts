import { addressDarkrift, darkrift, darkriftFrame, darkriftFraming, Distribution } from '../../packets/index.js';
import { SERVER_TAG, ServerSubject } from '../../packets/index.js';
import type { Protocol } from './protocol.js';

const { left: LEFT, closing: CLOSING, notice: NOTICE, ping: PING } = ServerSubject;

/** The number 0 from BinaryFormatter. DarkRift's own messages carry it, and a real client throws on an empty body. */
const ZERO = Buffer.from(
  '0001000000ffffffff010000000000000004010000000c53797374656d2e496e74333201000000076d5f76616c75650008000000000b',
  'hex',
);

const reply = (destination: number) => ({ tag: SERVER_TAG, distribution: Distribution.reply, destination });

export const darkriftProtocol = (): Protocol => ({
  framing: darkriftFraming,
  route(frame, sender) {
    const distribution = darkrift.distribution(frame);
    const destination = darkrift.destination(frame);
    addressDarkrift(frame, sender, distribution, destination);
    if (darkrift.tag(frame) === SERVER_TAG) {
      const subject = darkrift.subject(frame);
      if (subject === ServerSubject.receipt) return 'receipt';
      if (subject === ServerSubject.call) return 'call';
      if (subject === ServerSubject.drawnTime) return 'drawnTime';
      return subject === LEFT ? 'goodbye' : subject === PING ? 'ping' : 'nowhere';
    }
    if (distribution === Distribution.others) return 'others';
    if (distribution === Distribution.server) return 'server';
    if (distribution === Distribution.all) return 'all';
    return distribution === Distribution.id ? destination : 'nowhere';
  },
  address: (frame, to) => addressDarkrift(frame, 0, to === undefined ? Distribution.all : Distribution.reply, to ?? 0),
  greet: (id) => (id === undefined ? Uint8Array.of(1, 1, 0, 0) : Uint8Array.of(1, 0, id & 0xff, id >> 8)),
  notice: (notice, to) => darkriftFrame({ ...reply(to), subject: NOTICE }, Buffer.from(JSON.stringify(notice))),
  left: (sender) =>
    darkriftFrame({ version: 0, sender, distribution: Distribution.all, tag: SERVER_TAG, subject: LEFT }, ZERO),
  closing: (id) => darkriftFrame({ ...reply(id), version: 0, subject: CLOSING }, ZERO),
});
