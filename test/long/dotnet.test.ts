import { execFile } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { catalogOf, defineEntity, defineInput, generateCsharp, t } from 'realmgate/packets';
import { expect, test } from 'vitest';
import { Ask } from '../calls/support.js';
import { everyPacket } from '../csharp/every-type.js';
import { PACKAGE } from '../csharp/unity-meta.js';
import { TYPES } from '../entities/model.ts';
import { findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';

const dotnet = findProgram('dotnet');

test.skipIf(!dotnet)(
  'the C# client and generated classes give no warning in a new .NET project',
  async () => {
    const cwd = scratch();
    const env = { ...process.env, DOTNET_CLI_TELEMETRY_OPTOUT: '1', DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1' };
    const run = (...words) => promisify(execFile)(dotnet, words, { cwd, env }).catch((error) => error);
    const fields = { aim: t.optional(t.struct({ turn: t.angle, path: t.array(t.map(t.string, t.f32)) })) };
    const entity = defineEntity({ name: 'Turret', type: 9, global: true, fields });
    const input = defineInput({ name: 'Turn', tag: 1, subject: 1, entity, fields, step() {} });
    await run('new', 'console', '--name', 'Game', '--output', '.', '--no-restore', '--no-update-check');
    // It needs no packages, so it asks no registry.
    writeFileSync(
      join(cwd, 'nuget.config'),
      '<configuration><packageSources><clear/></packageSources></configuration>',
    );
    cpSync(join(PACKAGE, 'Runtime'), join(cwd, 'Runtime'), { recursive: true });
    writeFileSync(join(cwd, 'Packets.cs'), generateCsharp(catalogOf([...everyPacket, Ask, ...TYPES, entity, input])));
    const { stdout } = await run('build', '--disable-build-servers');
    expect(stdout).toMatch(/ 0 Warning\(s\)\s+0 Error\(s\)/);
  },
  300_000,
);
