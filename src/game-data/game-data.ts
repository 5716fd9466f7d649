import { z } from 'zod';
import { defineOperation, defineService } from '../plugins/index.js';
import type { RowOf, TableDeclaration } from './declaration.js';

/** The rows of one file. It always gives those in use, so keep the table and not its rows. */
export interface Table<Row, Id = unknown> {
  readonly size: number;
  get(id: Id): Row | undefined;
  has(id: Id): boolean;
  /** In the order of the file. */
  all(): readonly Row[];
}

/** Typed rows from the CSV and JSON files in `config_path`. */
export interface GameData {
  /** Reads a table and those that it refers to. Await it in `init`, so that a fault in a file stops the start. */
  load<Declaration extends TableDeclaration>(
    declaration: Declaration,
  ): Promise<Table<RowOf<Declaration>, RowOf<Declaration>[Declaration['key']]>>;
  /** Calls `listener` after each reload that changes a table of this plugin, before any handler sees the new rows. */
  onReload(listener: () => unknown): () => void;
}

export const GameData = defineService<GameData>('realmgate.game-data');

/** What `realmgate dev` needs to follow the files. */
export interface GameDataFiles {
  /** The path of every file that a plugin has asked for, even if it could not be read. */
  paths(): string[];
  /** Gives the files that have changed. */
  reload(): Promise<string[]>;
}

export const GameDataFiles = defineService<GameDataFiles>('realmgate.game-data-files');

const reloaded = z.object({ changed: z.array(z.string()).describe('The files whose rows were replaced.') });

export const gameDataOperations = {
  reloadGameData: defineOperation({
    route: 'POST /admin/plugins/reload-data',
    summary: 'Reads the game data again. If any file has a fault, all the old data stays in use',
    input: z.strictObject({ process: z.string().default('all').describe("A process's id. Left out: every process.") }),
    output: reloaded.extend({ processes: z.array(z.object({ process: z.string(), output: reloaded })).optional() }),
    chosen: true,
    commands: { 'reload-data': { help: 'Reads the game data again', yields: true } },
  }),
};
