import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { redeem, tcp } from '../support/clients.js';
import { MAIN, realmgate, run } from '../support/command.js';
import { findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';

const script = process.platform === 'linux' && findProgram('script');

function project() {
  const cwd = scratch();
  const config = { listen: { port: 0 }, log_level: 'debug', channels: [{ id: 'one', host: 'Aurora' }] };
  writeFileSync(join(cwd, 'realmgate.yaml'), JSON.stringify(config));
  return { cwd, env: { REALMGATE_ADMIN_TOKEN: undefined } };
}

/** Does what leaves lines in the log, and gives the secrets that it used. */
async function useServer(server, cwd) {
  const url = await server.url();
  const token = readFileSync(join(cwd, 'data/admin-token'), 'utf8').trim();
  const post = (path, body, bearer) =>
    fetch(url + path, { method: 'POST', body: JSON.stringify(body), headers: { authorization: `Bearer ${bearer}` } });
  const answer = await (await post('/lobby/tickets', { channel: 'one', token: 'a-player-token' })).json();
  const client = await redeem(answer);
  const again = await tcp(answer.port);
  again.send(`${answer.ticket}\n`);
  client.send(Buffer.alloc(16, 0xff));
  await Promise.all([client.closed, again.closed]);
  await post('/admin/announcements', {}, 'a-wrong-token');
  await post('/admin/announcements', { message: 'two\nlines \x1b[2J' }, token);
  await expect.poll(() => server.output).toMatch(/Admin change.*\n/s);
  return [token, answer.ticket, 'a-player-token', 'a-wrong-token'];
}

test('off a terminal, the log is JSON lines with no secret, and no link is printed', async () => {
  const options = project();
  const server = realmgate(['start'], options);
  let log = '';
  server.child.stdout.on('data', (text) => (log += text));
  for (const secret of [...(await useServer(server, options.cwd)), '#link'])
    expect(server.output).not.toContain(secret);
  expect(server.output).toContain(`Dashboard: ${await server.url()}/dashboard/\n`);
  const lines = log.trim().split('\n');
  expect(lines.map((line) => JSON.parse(line).msg)).toEqual(
    expect.arrayContaining(['Closed a session', 'Refused a wrong admin token', 'Admin change']),
  );
});

test.skipIf(!script)('on a terminal, the log is readable with no secret, and the printed link signs in', async () => {
  const options = project();
  const server = run(script, ['-qfc', `exec '${process.execPath}' '${MAIN}' start`, '/dev/null'], {
    ...options,
    stdio: 'pipe',
  });
  for (const secret of [...(await useServer(server, options.cwd)), '\x1b[2J'])
    expect(server.output).not.toContain(secret);
  const shown = stripVTControlCharacters(server.output);
  expect(shown).toMatch(/\[\d\d:\d\d:\d\d\] INFO: Admin change .*two\\nlines/);
  const [, page, secret] = /(\S+)#link=(\S+)/.exec(shown);
  expect((await fetch(`${page}sign-in`, { method: 'POST', body: JSON.stringify({ secret }) })).status).toBe(200);
  server.child.stdin.write('\x03');
  expect(await server.exited).toBe(0);
});
