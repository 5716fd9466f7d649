import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';
import { packagePath } from '../package/index.js';
import { validate } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';

const fields = z.record(z.string(), z.unknown());
const section = z.record(z.string(), z.string()).default({});
const sections = z.object({ scripts: section, dependencies: section, devDependencies: section });

const STARTER = packagePath('examples/starter');
const SCRIPTS = { dev: 'realmgate dev', start: 'realmgate start', test: 'node --test' };
const EDITOR_SETTINGS = {
  compilerOptions: {
    module: 'Preserve',
    target: 'ES2023',
    strict: true,
    allowJs: true,
    noEmit: true,
    skipLibCheck: true,
  },
};

const json = (value: object) => `${JSON.stringify(value, undefined, 2)}\n`;

function readManifest(path: string) {
  try {
    const all = validate(fields, existsSync(path) ? JSON.parse(new TextDecoder().decode(readFileSync(path))) : {});
    return { all, ...validate(sections, all) };
  } catch (error) {
    throw new RealmgateError('invalid', `Cannot read ${path}: ${messageOf(error)}`);
  }
}

/** Adds what is missing to the project's own. The test script that `npm init` writes only fails, so that one goes. */
function manifestFor(folder: string): object {
  const given = readManifest(join(folder, 'package.json'));
  const name =
    basename(folder)
      .toLowerCase()
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[._-]+/, '') || 'game';
  const scripts = Object.entries(given.scripts).filter(([, script]) => !script.includes('no test specified'));
  // The package is on no registry, where its name could be anyone's.
  const realmgate = given.devDependencies.realmgate ? undefined : `file:${relative(folder, packagePath('.'))}`;
  return {
    name,
    private: true,
    ...given.all,
    scripts: { ...SCRIPTS, ...Object.fromEntries(scripts) },
    dependencies: { realmgate, ...given.dependencies },
  };
}

export function initCommand(): Command {
  return new Command('init')
    .description('Write a small working game with a test. No file is replaced')
    .argument('[folder]', 'where to write it', '.')
    .action((given: string) => {
      const folder = resolve(given);
      const files = readdirSync(STARTER, { recursive: true, encoding: 'utf8' })
        .filter((file) => statSync(join(STARTER, file)).isFile())
        .sort();
      const taken = files.filter((file) => existsSync(join(folder, file)));
      if (taken.length > 0)
        throw new RealmgateError('conflict', `${folder} already has ${taken.join(', ')}. Nothing was written.`);
      const manifest = manifestFor(folder);
      mkdirSync(folder, { recursive: true });
      for (const file of files) cpSync(join(STARTER, file), join(folder, file));
      writeFileSync(join(folder, 'package.json'), json(manifest));
      for (const [file, text] of Object.entries({
        '.gitignore': 'node_modules\ndata\n',
        'tsconfig.json': json(EDITOR_SETTINGS),
      }))
        if (!existsSync(join(folder, file))) writeFileSync(join(folder, file), text);

      const steps = [
        ...(folder === process.cwd() ? [] : [`cd ${/\s/.test(given) ? `"${given}"` : given}`]),
        ...(existsSync(join(folder, 'node_modules/realmgate')) ? [] : ['npm install']),
        'npm run dev      # then edit plugins/guess.ts',
        'node play.mjs    # in another terminal',
        'npm test',
      ];
      console.log(`Wrote ${files.join(', ')}.\n\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
    });
}
