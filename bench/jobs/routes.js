// Sessions whose bytes take a longer way: through TLS, or through a gateway to the process that runs their channel.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { makeCertificate, openssl } from '../../test/support/certificate.ts';
import { withPostgres } from '../load/databases.js';
import { byTicket, byWebSocket } from '../load/players.js';
import { channelsOf, startRealmgate } from '../load/processes.js';
import { measure, realmgate } from '../load/servers.js';
import { rush } from '../load/workloads.js';
import { playZone, plugins, resumably, ZONES } from './zone.js';

const PLAYERS = 400;

async function zoneFigures(name, server) {
  const { ms, gatewayMs, ticksASecond, held } = await playZone(name, { players: PLAYERS }, 3, server);
  return {
    [`CPU ms a tick, ${PLAYERS} players`]: ms,
    ...(gatewayMs && { "the gateway's": gatewayMs }),
    'ticks a second': ticksASecond,
    held: held ? 'yes' : 'NO',
  };
}

/** A join makes two whole handshakes, one for the ticket and one for the session. The certificate's key is P-256. */
export async function tls() {
  if (!openssl) return [{ job: 'Skipped: there is no openssl on the PATH' }];
  const folder = mkdtempSync(join(tmpdir(), 'realmgate-bench-'));
  const certificate = makeCertificate(folder);
  const rows = [];
  for (const [name, by] of Object.entries({ TCP: byTicket, WebSocket: byWebSocket })) {
    for (const tls of [undefined, certificate.tls]) {
      const job = tls ? `${name} with TLS` : name;
      const secureContext = tls && createSecureContext({ ca: certificate.ca });
      const lobby = { start: realmgate({ tls }, { tls: !!tls }), join: by({ secureContext }) };
      const joins = await measure(lobby, rush, { rooms: 20, players: 1500 });
      const start = realmgate({ tls, plugins }, { tls: !!tls, relay: false });
      rows.push({
        job,
        'joins per CPU-second': joins.perCpuSecond,
        'joins a second': joins.perSecond,
        ...(await zoneFigures(job, { start, join: resumably(by, { secureContext }) })),
      });
    }
  }
  rmSync(folder, { recursive: true });
  return rows;
}

/** The zone's process has the first core. The gateway shares the others with the database and the load generator. */
export const bridgedZone = withPostgres(async (database) => {
  async function start(rooms) {
    const store = database.url();
    const owner = await startRealmgate({ store, plugins, channels: channelsOf(rooms, { relay: false }) });
    const gateway = await startRealmgate({ store }, 1);
    return { ...owner, port: gateway.port, gateway: gateway.pid, stop: () => gateway.stop().then(() => owner.stop()) };
  }
  const [local, bridged] = [ZONES['Socket.IO'], { ...ZONES['Socket.IO'], start }];
  return [
    { job: 'Socket.IO, to the process that runs the zone', ...(await zoneFigures('Socket.IO', local)) },
    { job: 'Socket.IO, bridged by a gateway', ...(await zoneFigures('Bridged', bridged)) },
  ];
});
