import { resolve } from 'node:path';
import { Operations, throughLinks, type Module, type Scope } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { isDeclaration, referencesOf, type TableDeclaration } from './declaration.js';
import { GameData, GameDataFiles, gameDataOperations, type Table } from './game-data.js';
import { readBytes, readTables, type ReadBytes, type Tables } from './read-tables.js';
import type { Row } from './rows.js';

/** Each plugin has tables of its own, so that its new code can change a schema together with the file. */
interface PluginTables {
  tables: Tables;
  listeners: Set<() => unknown>;
}

/** A table and all that it refers to, however indirectly. */
function withReferences(declaration: TableDeclaration): TableDeclaration[] {
  const found = new Set([declaration]);
  for (const one of found) for (const [, target] of referencesOf(one)) found.add(target);
  return [...found];
}

function tableOf(own: PluginTables, declaration: TableDeclaration): Table<Row> {
  const rows = () => own.tables.get(declaration);
  return {
    get size() {
      return rows()?.list.length ?? 0;
    },
    get: (id) => rows()?.byId.get(id),
    has: (id) => rows()?.byId.has(id) ?? false,
    all: () => rows()?.list ?? [],
  };
}

export const gameDataModule: Module = ({ provide, use, configPath }) => {
  const plugins = new Set<PluginTables>();
  const paths = new Set<string>();
  let last: Promise<unknown> = Promise.resolve();

  /** Runs one read at a time. It gets each file once, so that every plugin sees the same save. */
  function enqueue<T>(work: (read: ReadBytes) => Promise<T>): Promise<T> {
    const files = new Map<string, Promise<Uint8Array>>();
    const result = last.then(() =>
      work((file) => {
        const path = throughLinks(resolve(configPath, file.replaceAll('\\', '/')));
        const bytes = files.get(path) ?? readBytes(path);
        files.set(path, bytes);
        paths.add(path);
        return bytes;
      }),
    );
    last = result.catch(() => undefined);
    return result;
  }

  async function readAgain(read: ReadBytes): Promise<string[]> {
    const updates = [];
    for (const own of [...plugins]) {
      const tables = await readTables([...own.tables.keys()], own.tables, read);
      const changed = [...tables].flatMap(([one, rows]) => (rows === own.tables.get(one) ? [] : one.file));
      if (changed.length > 0) updates.push({ own, tables, changed });
    }
    // One synchronous step, so that nobody meets some of the new rows and some of the old.
    for (const { own, tables } of updates) own.tables = tables;
    for (const { own } of updates) for (const listener of [...own.listeners]) listener();
    return [...new Set(updates.flatMap(({ changed }) => changed))];
  }

  const reload = () =>
    enqueue(readAgain).catch((cause: unknown) => {
      throw new RealmgateError('config', `${messageOf(cause)}\nThe old game data stays in use.`, { cause });
    });

  function service(scope: Scope): GameData;
  function service(scope: Scope): Record<keyof GameData, unknown> {
    const own: PluginTables = { tables: new Map(), listeners: new Set() };
    scope.keep(plugins, own);
    return {
      load: (declaration: unknown) =>
        enqueue(async (read) => {
          if (!isDeclaration(declaration)) throw new RealmgateError('invalid', 'Expected a table from defineTable.');
          const wanted = withReferences(declaration).filter((one) => !own.tables.has(one));
          own.tables = await readTables(wanted, own.tables, read);
          return tableOf(own, declaration);
        }),
      onReload: (listener: () => unknown) => scope.keep(own.listeners, scope.guard(listener)),
    };
  }

  return {
    awake() {
      provide(GameData, service);
      provide(GameDataFiles, { paths: () => [...paths], reload });
    },
    init: () => use(Operations).handle(gameDataOperations.reloadGameData, async () => ({ changed: await reload() })),
  };
};
