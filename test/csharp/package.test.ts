import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runtimeFiles } from '../support/mono.js';
import { assets, isHidden, PACKAGE } from './unity-meta.js';

const read = (path) => readFileSync(path, 'utf8');

test('every file and folder of the Unity package has a .meta with a GUID of its own', () => {
  const guids = assets().map((path) => /^guid: ([\da-f]{32})$/m.exec(read(`${path}.meta`))[1]);
  expect(new Set(guids).size).toBe(guids.length);
  expect(readdirSync(PACKAGE, { recursive: true }).filter((name) => !isHidden(name))).toHaveLength(guids.length * 2);
});

test('the Unity package has the version of the server, and no dependencies', () => {
  const [unity, server] = ['package.json', '../../package.json'].map((name) => JSON.parse(read(join(PACKAGE, name))));
  expect(unity.version).toBe(server.version);
  expect(unity).not.toHaveProperty('dependencies');
});

test('the client uses nothing that IL2CPP strips or that loads types by name', () => {
  const unsafe = /Reflection|Activator|Runtime\.Serialization|Linq\.Expressions|Type\.GetType|\bdynamic\b|: .*new\(\)/;
  expect(runtimeFiles().filter((path) => unsafe.test(read(path)))).toEqual([]);
});
