import { expect, test } from 'vitest';
import { run } from '../support/command.js';

function launch(file, ...args) {
  const program = run(process.execPath, ['--import', 'tsx', `examples/launcher/${file}`, ...args], { stdio: 'pipe' });
  return Object.assign(program, {
    type: (line) => program.child.stdin.write(`${line}\n`),
    says: (text) => expect.poll(() => program.output, { timeout: 40_000 }).toContain(text),
  });
}

test('hosts a game that friends join with its password, locks it, and stops clean', { timeout: 180_000 }, async () => {
  const host = launch('host.ts', '--bind', '127.0.0.1');
  await host.says('Type lock');
  const [, password, url] = /password (\w+)\s+for yourself: (\S+)/.exec(host.output);

  const stranger = launch('join.ts', url, 'guess');
  expect(await stranger.exited).toBe(1);
  expect(stranger.output).toBe('That is not the password.\n');

  const [ann, bob] = [launch('join.ts', url, password, 'Ann'), launch('join.ts', url, password, 'Bob')];
  for (const friend of [ann, bob]) await friend.says('You are player');
  await host.says('"Ann" joined from 127.0.0.1.');
  ann.type('hello');
  await bob.says(': "hello"');

  host.type('lock');
  await host.says('Nobody else can join.');
  expect(await launch('join.ts', url, password).exited).toBe(1);
  host.type('say last round');
  await ann.says('Host: "last round"');
  bob.child.stdin.end();
  await host.says('"Bob" is gone (left).');

  host.type('quit');
  expect(await Promise.all([host.exited, ann.exited, bob.exited])).toEqual([0, 0, 0]);
  expect(host.output).toMatch(/"Ann" is gone \(stopping\)\.\nStopped\.\n$/);
});
