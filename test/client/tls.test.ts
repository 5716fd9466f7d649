import { expect, test } from 'vitest';
import { makeCertificate, openssl } from '../support/certificate.js';
import { run } from '../support/command.js';
import { channel, startGate } from '../support/gate.js';
import { scratch } from '../support/scratch.js';
import { TRANSPORTS } from './support.js';

const PROGRAM = `
  import { Client } from 'realmgate/client';
  const [url, transport] = process.argv.slice(1);
  const client = new Client(url, { transport, retrySeconds: 0 });
  const played = client.join('one').then(() => client.flush()).then(() => 'played');
  console.log(await played.catch((error) => error.message));
  await client.close();`;

test.skipIf(!openssl).each(TRANSPORTS)(
  'over %s it uses TLS, and only with a certificate it trusts',
  async (transport) => {
    const { tls } = makeCertificate(scratch());
    const gate = await startGate({ tls, channels: [channel('one', { tls: true })] });
    async function outcome(env) {
      const program = run(process.execPath, ['--input-type=module', '-e', PROGRAM, gate.url, transport], { env });
      await program.exited;
      return program.output;
    }
    expect(await outcome({ NODE_EXTRA_CA_CERTS: tls.cert })).toBe('played\n');
    expect(await outcome({})).toMatch(/^Cannot reach .*self.signed certificate/);
  },
);
