import { definePacket, t } from '../../packets/index.js';
import type { BotScript } from './bot.js';

/** At the far end of the addresses, where a game is unlikely to have a packet. */
const Probe = definePacket({
  name: 'BotProbe',
  tag: 254,
  subject: 0xffff,
  fields: { sent: t.f64, filler: t.bytes('rest') },
});
const TIME_BYTES = 8;

/** Each bot sends the time to the others in its channel, and they record how long it took as `relay`. */
export function chatter(bytes: number): BotScript {
  const filler = new Uint8Array(bytes - TIME_BYTES);
  // Counted from 1970, so that bots in several processes of one machine agree.
  const { timeOrigin } = performance;
  const now = () => timeOrigin + performance.now();
  return ({ client, record }) => {
    client.on(Probe, ({ sent }) => record('relay', now() - sent));
    return { tick: () => client.send(Probe, { sent: now(), filler }, 'others') };
  };
}
