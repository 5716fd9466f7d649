import { readFile } from 'node:fs/promises';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Context } from '../plugins/index.js';
import { decodeText } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { NetConfig } from './settings.js';

const REREAD_MS = 10_000;

export interface Certificate {
  cert: string;
  key: string;
  context: SecureContext;
}

const readPem = async (file: string) => decodeText(await readFile(file), { file, isLenient: true });

/** Calls `use` with the certificate, and again whenever its files are renewed. A broken renewal changes nothing. */
export async function followCertificate(
  files: NonNullable<NetConfig['tls']>,
  { every }: Pick<Context, 'every'>,
  use: (certificate: Certificate) => void,
): Promise<void> {
  let inUse = '';
  async function read() {
    try {
      const [cert, key] = await Promise.all([readPem(files.cert), readPem(files.key)]);
      if (cert + key !== inUse) use({ cert, key, context: createSecureContext({ cert, key }) });
      inUse = cert + key;
    } catch (error) {
      throw new RealmgateError('config', `tls: cannot use ${files.cert} with ${files.key}: ${messageOf(error)}`);
    }
  }
  await read();
  every(REREAD_MS, read);
}
