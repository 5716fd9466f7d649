import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { Distribution } from 'realmgate/packets';
import { startBehindProxy } from '../client/support.js';
import { makeCertificate, openssl } from '../support/certificate.js';
import { frame, textOf } from '../support/clients.js';
import { csharpClient, hasMono, joinCsharp } from '../support/mono.js';
import { findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';

const certSync = findProgram('cert-sync');

async function startSecure(keys) {
  const { tls, ca } = makeCertificate(scratch());
  const started = await startBehindProxy('tcp', { tls }, { tls: true, ...keys });
  return { ...started, tls, pin: new X509Certificate(ca).fingerprint256 };
}

describe.skipIf(!hasMono || !openssl)('the C# client over TLS', () => {
  test('joins, plays and resumes with a pinned certificate, written as OpenSSL prints it', async () => {
    const { gate, proxy, pin } = await startSecure();
    const client = await joinCsharp(
      gate,
      {},
      { pin: `${'0'.repeat(64)},sha256 Fingerprint=${pin}\r\n`, timeoutSeconds: 1 },
    );
    proxy.swallow();
    await client.send(frame('secret'.repeat(10_000), { distribution: Distribution.all }));
    expect(textOf(await client.frames.next())).toHaveLength(60_000);
    expect(gate.url).toMatch(/^https:/);
  });

  test('frees its seat when it leaves', async () => {
    const { gate, pin } = await startSecure();
    const client = await joinCsharp(gate, {}, { pin });
    await client.ask('leave');
    await expect.poll(() => gate.count()).toBe(0);
  });

  test.skipIf(!certSync)('needs no pin for a certificate that the system trusts', async () => {
    const { gate, tls } = await startSecure({ ip: 'localhost' });
    const home = scratch();
    const env = { HOME: home, XDG_CONFIG_HOME: home, SSL_CERT_FILE: tls.cert };
    execFileSync(certSync, ['--user', tls.cert], { env: { ...process.env, ...env } });
    const client = await csharpClient(gate.url.replace('127.0.0.1', 'localhost'), {}, env);
    expect(await client.ask('join', { channel: 'one' })).toMatchObject({ session: 1 });
  });

  test('refuses a gateway that the system does not trust, or that is not the pinned one', async () => {
    const { gate } = await startSecure();
    const plain = await csharpClient(gate.url);
    expect((await plain.ask('join', { channel: 'one' })).error).toMatch(/is not one that this system trusts\.$/);
    const pinned = await csharpClient(gate.url, { pin: 'ab'.repeat(32) });
    expect((await pinned.ask('list')).error).toMatch(/is not a pinned one\.$/);
    expect(await gate.count()).toBe(0);
  });

  test("keeps its ticket from a channel's port that has another certificate", async () => {
    const [{ gate, proxy, pin }, stranger] = [await startSecure(), await startSecure()];
    proxy.target = stranger.proxy.target;
    const client = await csharpClient(gate.url, { pin });
    const { error } = await client.ask('join', { channel: 'one' });
    expect(error).toBe(`The certificate of 127.0.0.1:${proxy.port} is not a pinned one.`);
  });
});
