#!/usr/bin/env node
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { z } from 'zod';
import { RealmgateError } from '../wire/index.js';
import { botsCommand } from './bots.js';
import { packetsCommand } from './packets/index.js';
import { rulesCommand } from './rules.js';
import { startCommand } from './start.js';
import { exportCommand, importCommand, migrateCommand } from './storage.js';

const manifest = z.object({ version: z.string(), description: z.string() });
const { version, description } = manifest.parse(createRequire(import.meta.url)('realmgate/package.json'));

const program = new Command('realmgate').description(description).version(version).showHelpAfterError();
program.addCommand(startCommand());
program.addCommand(migrateCommand());
program.addCommand(exportCommand());
program.addCommand(importCommand());
program.addCommand(packetsCommand());
program.addCommand(rulesCommand());
program.addCommand(botsCommand());

try {
  await program.parseAsync();
} catch (error) {
  // Our own errors say all that there is to say. Any other is a fault, and needs its stack.
  console.error(error instanceof RealmgateError ? error.message : error);
  if (error instanceof RealmgateError && error.code === 'plugin' && error.cause) console.error(error.cause);
  process.exit(1);
}
