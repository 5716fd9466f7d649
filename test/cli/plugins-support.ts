import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { TestClient } from 'realmgate/testing';
import { MAIN } from '../support/command.js';

/** Makes this package the folder's installed `realmgate`. */
export function install(folder) {
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(join(MAIN, '../../..'), join(folder, 'node_modules/realmgate'), 'junction');
}

export async function seat(url, request, options) {
  const client = new TestClient(url, { retrySeconds: 0, ...options });
  onTestFinished(() => client.close());
  await client.join(request);
  return client;
}
