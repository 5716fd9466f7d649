import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { Command } from 'commander';
import { z } from 'zod';
import { copyOut, filesIn, packagePath } from '../package/index.js';
import { validate } from '../plugins/index.js';
import { decodeText } from '../text-files/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';

const fields = z.record(z.string(), z.unknown());
const section = z.record(z.string(), z.string()).default({});
const sections = z.object({ scripts: section, dependencies: section, devDependencies: section });

const STARTERS = {
  terminal: {
    source: packagePath('examples/starter'),
    steps: (tool: string) => [
      `${tool} run dev      # then edit plugins/guess.ts`,
      // Under Yarn, only its own `node` finds packages.
      `${tool === 'yarn' ? 'yarn ' : ''}node play.mjs    # in another terminal`,
    ],
  },
  browser: {
    source: packagePath('examples/browser-starter'),
    steps: (tool: string) => [
      `${tool} run dev      # then open http://127.0.0.1:44500/play/ in two tabs, and edit page/main.ts`,
    ],
  },
};
const INSTALLED = ['node_modules/realmgate', '.pnp.cjs'];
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

/** These come prebuilt, but pnpm fails an install until it is told whether to run their scripts. */
const PNPM_SETTINGS = 'allowBuilds:\n  esbuild: false\n  lmdb: false\n  msgpackr-extract: false\n';

/** The one that runs this command. */
const packageManager = (): string => /^(?:pnpm|yarn|bun)\b/.exec(process.env.npm_config_user_agent ?? '')?.[0] ?? 'npm';

/** Whether a folder is part of a pnpm workspace, which settings of its own would take it out of. */
const isInWorkspace = (folder: string): boolean =>
  existsSync(join(folder, 'pnpm-workspace.yaml')) || (dirname(folder) !== folder && isInWorkspace(dirname(folder)));

const json = (value: object) => `${JSON.stringify(value, undefined, 2)}\n`;

function readManifest(path: string) {
  try {
    const all = validate(fields, existsSync(path) ? JSON.parse(decodeText(readFileSync(path), { file: path })) : {});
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
    .option('--browser', 'a game for the browser with a moving player, and not one for the terminal')
    .action((given: string, { browser }: { browser?: true }) => {
      const starter = STARTERS[browser ? 'browser' : 'terminal'];
      const folder = resolve(given);
      const files = filesIn(starter.source);
      const taken = files.filter((file) => existsSync(join(folder, file)));
      if (taken.length > 0)
        throw new RealmgateError('conflict', `${folder} already has ${taken.join(', ')}. Nothing was written.`);
      const manifest = manifestFor(folder);
      const tool = packageManager();
      copyOut(starter.source, folder);
      writeFileSync(join(folder, 'package.json'), json(manifest));
      for (const [file, text] of Object.entries({
        '.gitignore': 'node_modules\ndata\n',
        'tsconfig.json': json(EDITOR_SETTINGS),
        ...(tool === 'pnpm' && !isInWorkspace(folder) && { 'pnpm-workspace.yaml': PNPM_SETTINGS }),
      }))
        if (!existsSync(join(folder, file))) writeFileSync(join(folder, file), text);

      const steps = [
        ...(folder === process.cwd() ? [] : [`cd ${/\s/.test(given) ? `"${given}"` : given}`]),
        ...(INSTALLED.some((path) => existsSync(join(folder, path))) ? [] : [`${tool} install`]),
        ...starter.steps(tool),
        `${tool} run test`,
      ];
      console.log(`Wrote ${files.join(', ')}.\n\nNext:\n${steps.map((step) => `  ${step}`).join('\n')}`);
    });
}
