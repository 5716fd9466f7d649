import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readConfig } from 'realmgate';
import { afterEach, expect, test, vi } from 'vitest';
import { readAdminAddress, readConfigKeys } from '../../src/app/index.ts';
import { scratch } from '../support/scratch.ts';

afterEach(() => vi.unstubAllEnvs());

function read(text, folder = scratch()) {
  writeFileSync(join(folder, 'realmgate.yaml'), text);
  return readConfig(join(folder, 'realmgate.yaml'), folder);
}

const FILE = `listen: { port: 5000 }
channels:
  - id: one
    host: Aurora
    port: 6000
`;

test('defaults are safe, and paths start at the file', () => {
  const folder = scratch();
  expect(read('', folder)).toMatchObject({
    listen: { host: '127.0.0.1', port: 44500 },
    data: join(folder, 'data'),
    trust_proxy: [],
    origins: [],
  });
  expect(read(FILE).channels).toMatchObject([
    { relay: false, admission: 'ticket', protocol: 'darkrift', listed: true },
  ]);
});

test.each([
  ['a byte order mark', `\ufeff${FILE}`],
  ['CRLF', FILE.replaceAll('\n', '\r\n')],
  ['spaces at line ends', FILE.replaceAll('\n', '  \n')],
  ['keys with every entry commented out', `${FILE}plugins:\n  # - ./chat.ts\nlimits:\n`],
  [
    'JSON indented with tabs',
    JSON.stringify({ listen: { port: 5000 }, channels: [{ id: 'one', host: 'Aurora', port: '6000' }] }, null, '\t'),
  ],
])('a file with %s reads the same', (_, text) => {
  const folder = scratch();
  expect(read(text, folder)).toEqual(read(FILE, folder));
});

test('text that looks like a number stays as it was typed, also through anchors', () => {
  const { channels } = read(
    'channels:\n  - &first { id: 007, host: 1e3, versions: [1.10, 1.02d, 2], relay: Yes }\n  - { <<: *first, id: 0x10 }',
  );
  const shared = { host: '1e3', versions: ['1.10', '1.02d', '2'], relay: true };
  expect(channels).toMatchObject([
    { id: '007', ...shared },
    { id: '0x10', ...shared },
  ]);
});

test('one anchored value can be text under one key and a number under another', () => {
  const { channels } = read('channels: [{ id: &port 6000, host: Aurora, port: *port }]');
  expect(channels).toMatchObject([{ id: '6000', port: 6000 }]);
});

test('a part of the file needs only its own variables, and a misspelt key is still refused', () => {
  const file = join(scratch(), 'realmgate.yaml');
  vi.stubEnv('PORT', '7000');
  writeFileSync(file, 'listen: { port: "${PORT}", names: ["${UNSET}"] }\ntls:\n  cert: ${UNSET}\ndata: saves');
  expect(readAdminAddress(file)).toMatchObject({ host: '127.0.0.1', port: 7000, isTls: true });
  expect(readConfigKeys(['data'], file).data).toBe(join(file, '../saves'));
  writeFileSync(file, 'listen: { port: "${UNSET}", admin: { port: 7001 } }\ndta: saves');
  expect(readAdminAddress(file)).toMatchObject({ port: 7001, isTls: false });
  expect(() => readConfigKeys(['data'], file)).toThrow(':2: dta: Unknown key.');
  expect(() => readConfigKeys(['listen'], file)).toThrow(':1: listen.port: The environment variable UNSET');
});

test('a file may be UTF-16', () => {
  expect(read(Buffer.from(`\ufeff${FILE}    name: 盾`, 'utf16le')).channels).toMatchObject([{ name: '盾' }]);
});

test("a variable's text is only ever a value", () => {
  vi.stubEnv('PORT', '7000');
  vi.stubEnv('NAME', 'a"\nrelay: true # $& ${PORT}');
  const { channels } = read('channels:\n  - id: $${PORT}-${PORT}\n    host: ${NAME}\n    port: ${PORT}');
  expect(channels).toMatchObject([{ id: '${PORT}-7000', host: process.env.NAME, port: 7000, relay: false }]);
});

test.each([
  [`${FILE}    max_conections: 5`, ':6: channels[0].max_conections: Unknown key. Did you mean "max_connections"?'],
  [`${FILE}Limits: {}`, ':6: Limits: Unknown key. Did you mean "limits"?'],
  [`${FILE}  - id: one\n    host: Aurora`, ':6: channels[1].id: Another channel has the id "one".'],
  [`${FILE}  - { id: two, host: Aurora, port: 6000 }`, ':6: channels[1].port: Another channel has the port 6000.'],
  [`${FILE}  - id: two`, ':6: channels[1].host: This needs a value.'],
  [`${FILE}    versions: ['>=one']`, ':6: channels[0].versions[0]: This is not a valid semver range.'],
  [`${FILE}    admission: free`, ':6: channels[0].admission: '],
  [
    `${FILE}    name: \${NOT_SET_ANYWHERE}`,
    ':6: channels[0].name: The environment variable NOT_SET_ANYWHERE is not set.',
  ],
  [`${FILE}    port: 6001`, ':6: Map keys must be unique'],
  [`${FILE}\tname: x`, ':6: Tabs are not allowed'],
  [`${FILE}trust_proxy: [everyone]`, ':6: trust_proxy[0]: Expected an IP address'],
  [`${FILE}origins: [example.org]`, ':6: origins[0]: Expected an origin'],
  ['listen:\n  port:\u00a044500', ':2: This is no key. This line has a no-break space'],
  ['// A note\n{ "tick_rate": 30 }', 'A comment starts with #'],
  ['listen: { port: 99999 }', ':1: listen.port: '],
  [Buffer.from(`${FILE}    name: \xb6\xdc`, 'latin1'), 'line 6: It is not UTF-8 text. Save it as UTF-8.'],
])('a wrong file is refused with its key and line (%#)', (text, message) => {
  expect(() => read(text)).toThrow(
    expect.objectContaining({ code: 'config', message: expect.stringContaining(message) }),
  );
});

test('a secret stays out of the message', () => {
  expect(() => read('store: mysql://user:hunter2@db/x')).toThrow(
    expect.objectContaining({ message: expect.not.stringContaining('hunter2') }),
  );
});

test('a value that has run into its key is not shown, since it may hold a password', () => {
  expect(() => read('{ data: ./d,\n  store:postgres://u:secret@db/game }')).toThrow(
    /yaml:2: store: Unknown key. Put a space after its colon.$/,
  );
});
