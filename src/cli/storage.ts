import { Command } from 'commander';
import { DEFAULT_CONFIG_FILE, readConfigKeys } from '../app/index.js';
import { runningOn } from '../cluster/index.js';
import { exportStore, importStore, migrateStore, type Store } from '../store/index.js';
import { RealmgateError } from '../wire/index.js';

interface StorageFlags {
  config: string;
  overwrite?: true;
}

const storageCommand = (name: string, description: string) =>
  new Command(name)
    .description(description)
    .option('-c, --config <file>', 'the configuration that names the store', DEFAULT_CONFIG_FILE);

/** A backup job should not need the game's other secrets in its environment. */
const storeOf = (file: string) => readConfigKeys(['store', 'data'], file);

const documents = (count: number) => `${count} ${count === 1 ? 'document' : 'documents'}`;

/** `realmgate migrate`. */
export const migrateCommand = (): Command =>
  storageCommand('migrate', "Bring the store's schema up to date, as every start does").action(
    async ({ config }: StorageFlags) => {
      const { from, to } = await migrateStore(storeOf(config));
      console.log(
        from === to ? `The schema is up to date, at version ${to}.` : `Migrated from version ${from} to ${to}.`,
      );
    },
  );

/** `realmgate export`. */
export const exportCommand = (): Command =>
  storageCommand('export', 'Write the whole store to a file, even while it is in use')
    .argument('<file>', 'the file to write, such as backup.jsonl')
    .option('--overwrite', 'replace the file if it exists')
    .action(async (file: string, options: StorageFlags) => {
      const count = await exportStore(storeOf(options.config), file, options);
      console.log(`Exported ${documents(count)} to ${file}.`);
    });

/** No lock on `data` guards a shared store. */
async function refuseIfInUse(store: Store): Promise<void> {
  const running = (await runningOn(store)).map(({ pid, machine }) => `${pid} on ${machine}`);
  if (running.length === 0) return;
  const message = `Nothing was imported: running processes would save over it. Stop ${running.join(', ')} first.`;
  throw new RealmgateError('conflict', message);
}

/** `realmgate import`. */
export const importCommand = (): Command =>
  storageCommand('import', "Add an export's documents to the store")
    .argument('<file>', 'a file from "realmgate export"')
    .option('--overwrite', "replace stored documents that differ from the file's")
    .action(async (file: string, { config, overwrite }: StorageFlags) => {
      const options = { overwrite, beforeOverwriting: refuseIfInUse };
      const { written, unchanged } = await importStore(storeOf(config), file, options);
      console.log(`Imported ${documents(written)}${unchanged ? `, and found ${unchanged} there already` : ''}.`);
    });
