import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from './programs.ts';

export const openssl = findProgram('openssl');

/** Writes a self-signed certificate for a name, or else for loopback. `tls` is the setting, and `ca` what to trust. */
export function makeCertificate(folder, name) {
  const tls = { cert: join(folder, 'cert.pem'), key: join(folder, 'key.pem') };
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=${name ?? 'localhost'}`;
  const names = name ? [] : ['-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  execFileSync(openssl, [...request.split(' '), ...names, '-out', tls.cert, '-keyout', tls.key], { stdio: 'ignore' });
  return { tls, ca: readFileSync(tls.cert, 'utf8') };
}
