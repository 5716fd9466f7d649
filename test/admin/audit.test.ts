import { defineOperation, Operations } from 'realmgate';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { service } from '../cluster/service.js';
import { joinTcp } from '../support/clients.js';
import { plugin, startGate } from '../support/gate.js';

const audits = ({ logs }) => logs.flatMap(({ audit, input, by }) => (audit ? { audit, input, by } : []));

test('a change leaves one line that says who, and a read or a refused change leaves none', async () => {
  const gate = await startGate();
  await gate.rest('GET', '/admin/channels');
  await gate.rest('PATCH', '/admin/channels/one', { max_connections: -1 });
  await gate.rest('PATCH', '/admin/channels/one', { max_connections: 7 });
  await gate.admin.announce({ message: 'Hello' });
  expect(audits(gate)).toEqual([
    { audit: 'PATCH /admin/channels/:id', input: { id: 'one', max_connections: 7 }, by: '127.0.0.1' },
    { audit: 'POST /admin/announcements', input: { message: 'Hello' }, by: 'embedder' },
  ]);
});

test('a forwarded change is recorded where it happens, with its first caller', async () => {
  const { owner, gateway } = await service().ownerAndGateways();
  await joinTcp(owner);
  const [{ id }] = await gateway.admin.listSessions();
  await gateway.rest('DELETE', `/admin/sessions/${id}`);
  expect(audits(owner)).toEqual([{ audit: 'DELETE /admin/sessions/:id', input: { id }, by: '127.0.0.1' }]);
});

test('secrets stay out of it, by name at any depth, in URLs and in console lines', async () => {
  const route = 'POST /admin/accounts';
  const add = defineOperation({ route, summary: 'Adds', input: z.looseObject({}), output: z.object({}) });
  const gate = await startGate({
    plugins: [
      plugin(({ use, command }) => {
        use(Operations).handle(add, () => ({}));
        command('passwd', { help: 'Sets a password', run: () => 'hunter2' });
      }),
    ],
  });
  const links = [{ refreshToken: 'hunter2', db: 'postgres://me:hunter2@db/game' }];
  await gate.rest('POST', '/admin/accounts', { name: 'mira', Password: 'hunter2', links });
  await gate.rest('PATCH', '/admin/channels/one', { update_url: 'https://example.org/patch?signature=hunter2' });
  await gate.rest('POST', '/admin/commands', { line: 'passwd mira hunter2' });
  expect(audits(gate).map(({ input }) => input)).toEqual([
    { name: 'mira', Password: '[hidden]', links: [{ refreshToken: '[hidden]', db: 'postgres://[hidden]@db/game' }] },
    { id: 'one', update_url: 'https://example.org/patch?[hidden]' },
    { command: 'passwd' },
  ]);
  expect(JSON.stringify(gate.logs)).not.toContain('hunter2');
});
