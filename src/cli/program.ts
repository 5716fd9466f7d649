import { Command } from 'commander';
import { manifest } from '../package/index.js';
import { RealmgateError } from '../wire/index.js';

/** Each command's line in the help, and its code, which is loaded only to run it. */
const COMMANDS: Record<string, [summary: string, load: () => Promise<Command>]> = {
  init: ['Write a small working game with a test', async () => (await import('./init.js')).initCommand()],
  dev: ['Run the server, and reload plugins on save', async () => (await import('./dev.js')).devCommand()],
  start: ['Run the server', async () => (await import('./start.js')).startCommand()],
  stop: ['Stop a server that was started with -d', async () => (await import('./stop.js')).stopCommand()],
  restart: [
    "Replace a running server's workers one at a time",
    async () => (await import('./restart.js')).restartCommand(),
  ],
  console: ['Give commands to a running server', async () => (await import('./console.js')).consoleCommand()],
  roles: ['List the roles of a Plugin.xml', async () => (await import('./roles.js')).rolesCommand()],
  migrate: ["Bring the store's schema up to date", async () => (await import('./storage.js')).migrateCommand()],
  export: ['Write the whole store to a file', async () => (await import('./storage.js')).exportCommand()],
  import: ["Add an export's documents to the store", async () => (await import('./storage.js')).importCommand()],
  packets: [
    'Build packet catalogs and decode captures',
    async () => (await import('./packets/index.js')).packetsCommand(),
  ],
  rules: ['Try rules', async () => (await import('./rules.js')).rulesCommand()],
  bots: ['Put a server under load', async () => (await import('./bots.js')).botsCommand()],
};

const program = new Command('realmgate')
  .description(manifest.description)
  .version(manifest.version)
  .showHelpAfterError();

const wanted = process.argv[2] === 'help' ? process.argv[3] : process.argv[2];
for (const [name, [summary, load]] of Object.entries(COMMANDS))
  program.addCommand((name === wanted ? await load() : new Command(name)).summary(summary));

try {
  await program.parseAsync();
} catch (error) {
  // Our own errors say all that there is to say. Any other is a fault, and needs its stack.
  console.error(error instanceof RealmgateError ? error.message : error);
  const cause = error instanceof RealmgateError && error.code === 'plugin' && error.cause;
  if (cause && !(cause instanceof RealmgateError)) console.error(cause);
  process.exit(1);
}
