import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import { NO_SEATS } from '../../src/admission/index.ts';
import { Admission, createRealmgate, Game, Lobby } from '../../src/index.ts';
import { PACKETS } from './bytes.ts';

export const TOKEN = 'a-token-for-fuzzing';
const BRIEF = 0.2;

const channel = (id, extra) => ({ id, host: 'Aurora', ip: '127.0.0.1', relay: true, ...extra });
export const CHANNELS = [
  channel('one'),
  channel('picky', { versions: ['^1.0.0', '1.02d'], max_connections: 1 }),
  channel('open', { admission: 'open' }),
  channel('feather', { admission: 'open', protocol: 'feather' }),
  channel('lines', { admission: 'open', protocol: { in: 'lines', out: 'feather' } }),
  channel('proxied', { admission: 'open', proxy_protocol: true }),
];

const game = ({ use }) => ({
  init() {
    use(Lobby).on('echo', (request) => request);
    use(Game).onLine(() => {});
    for (const { packet } of PACKETS) use(Game).on(packet, () => {});
  },
});

/** Sends bytes and the end of the stream, and gives all that came back. */
export function exchange(port, pieces) {
  return new Promise((resolve) => {
    const chunks = [];
    const socket = connect({ port, host: '127.0.0.1', noDelay: true });
    socket.on('data', (chunk) => chunks.push(chunk)).on('error', () => {});
    socket.on('close', () => resolve(Buffer.concat(chunks).toString('latin1')));
    for (const piece of pieces) socket.write(piece);
    socket.end();
  });
}

/**
 * A target that is a running server, in an empty folder. No input may make it log a thrown error, and at the end it must
 * still answer, with every seat free.
 */
export async function serverTarget(prepare, config = {}) {
  const root = mkdtempSync(join(tmpdir(), 'realmgate-fuzz-'));
  const errors = [];
  const limits = { ticket_seconds: BRIEF, queue_grace_seconds: BRIEF, resume_seconds: BRIEF, requests_per_second: 1e6 };
  const gate = createRealmgate(
    {
      root,
      limits,
      listen: { host: '127.0.0.1', port: 0 },
      store: 'memory',
      trust_proxy: ['loopback'],
      channels: CHANNELS,
      rooms: [{ kind: 'arena', host: 'Aurora', joinable: true, empty_seconds: 0, choices: { map: ['ice'] } }],
      plugins: [{ name: 'fuzzed', modules: [game] }],
      ...config,
    },
    {
      adminToken: TOKEN,
      logger: pino({ level: 'error' }, { write: (line) => 'err' in JSON.parse(line) && errors.push(line) }),
    },
  );
  await gate.start();
  // A made-up channel may name any address, and nothing may be sent there. Not in a plugin, which an input can unload.
  gate.use(Admission).setProvider('external', NO_SEATS);
  const target = await prepare(gate, Number(new URL(gate.url).port));
  const seats = async () => (await gate.admin.listChannels()).filter((row) => row.running && row.connections > 0);
  return {
    make: target.make,
    async run(input) {
      const isTaken = await target.run(input);
      assert.deepEqual(errors.splice(0), []);
      return isTaken;
    },
    async stop() {
      try {
        for (let tries = 0; tries < 200 && (await seats()).length > 0; tries++) await sleep(50);
        assert.deepEqual(await seats(), []);
        assert.equal((await fetch(`${gate.url}/readyz`)).status, 200);
      } finally {
        await gate.stop();
        rmSync(root, { recursive: true });
      }
    },
  };
}
