import { defineService } from '../../plugins/index.js';
import type { Range } from '../../store/index.js';
import { checkDeclaration, type Feature } from '../feature.js';
import type { RecordParty } from '../transactions/parties.js';

/** A kind of stored data that belongs to no player, such as a guild. Its methods name one record in a transaction. */
export interface RecordType<Data extends object = object> extends Feature<Data> {
  /** A record that must exist. Otherwise the transaction rejects with `not_found`. */
  ref(id: string): RecordParty<Data>;
  /** A new record, with the defaults. If there is one already, the transaction rejects with `conflict`. */
  create(id: string): RecordParty<Data>;
  /** A record that is created if it is missing. */
  refOrCreate(id: string): RecordParty<Data>;
  /** A record that must exist, and is deleted after the function has seen it. */
  delete(id: string): RecordParty<Data>;
}

/** Declares a kind of record. It takes the keys of a feature, and only its name identifies it. */
export function defineRecord<Data extends object>(type: Feature<Data>): RecordType<Data> {
  checkDeclaration(type, 'record');
  const party = (action: RecordParty['action']) => (id: string) => ({ type, id, action });
  return {
    ...type,
    ref: party('ref'),
    create: party('create'),
    refOrCreate: party('refOrCreate'),
    delete: party('delete'),
  };
}

/** Reads and changes records. To change several, or players with them, use `players.transact`. */
export interface Records {
  /** Gives a copy of a record's data, or nothing if there is no such record. */
  read<Data extends object>(type: RecordType<Data>, id: string): Promise<Data | undefined>;
  /** Gives records in the order of their ids: 100 unless `limit` says otherwise, and at most 1,000. */
  page<Data extends object>(type: RecordType<Data>, range?: Range): Promise<{ id: string; data: Data }[]>;
  /** A transaction on one record that exists. */
  update<Data extends object, Result>(
    type: RecordType<Data>,
    id: string,
    change: (data: Data) => Result,
  ): Promise<Result>;
  /** Rejects with `not_found` if there is no such record. */
  delete(type: RecordType, id: string): Promise<void>;
  /** Runs when any process has created, changed or deleted a record of this type. */
  onChange(type: RecordType, listener: (id: string) => unknown): () => void;
}

// A game may have a service of its own that is called "records".
export const Records = defineService<Records>('realmgate.records');
