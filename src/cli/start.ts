import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Command } from 'commander';
import { createRealmgate, DEFAULT_CONFIG_FILE, readConfig, type Config } from '../app/index.js';
import { banner } from './banner.js';
import { createLogger } from './logger.js';

const EXAMPLE = join(createRequire(import.meta.url).resolve('realmgate/package.json'), '../examples/realmgate.yaml');

function configFrom(file: string | undefined): Config {
  if (file !== undefined || existsSync(DEFAULT_CONFIG_FILE)) return readConfig(file);
  console.error(
    `There is no ${DEFAULT_CONFIG_FILE} here, so this is the example world. Copy it to make your own:\n  ${EXAMPLE}\n`,
  );
  return readConfig(EXAMPLE, process.cwd());
}

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once, as it does by default. */
function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const onSignal = () => {
      process.off('SIGINT', onSignal).off('SIGTERM', onSignal);
      resolve();
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
}

export function startCommand(): Command {
  return new Command('start')
    .description('Run the server until SIGINT or SIGTERM')
    .option(
      '-c, --config <file>',
      `YAML or JSON configuration (default: ./${DEFAULT_CONFIG_FILE}, or else the example)`,
    )
    .action(async (options: { config?: string }) => {
      const config = configFrom(options.config);
      const gate = createRealmgate(config, { logger: createLogger(config.log_level) });
      const stopped = stopSignal();
      const started = gate.start().then(() => console.error(banner(gate)));
      await Promise.race([stopped, started.then(() => stopped)]);
      await gate.stop();
      // A plugin may have left a timer of its own running.
      process.exit(0);
    });
}
