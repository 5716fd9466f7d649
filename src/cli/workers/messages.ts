// Everything that a parent and its workers say to each other, apart from the store's calls and the log.
import type { HandedChannel } from '../../game/index.js';
import type { RestartStatus } from '../../net/index.js';
import type { ErrorCode } from '../../wire/index.js';
import type { ListedChannel } from '../banner.js';
import type { DevMode } from '../dev-mode.js';
import type { Launch } from '../launch.js';

/** The worker's descriptor on which its parent serves the store. */
export const STORE_FD = 4;

/** What a worker is started with. It reads no configuration itself, so one that is started again after a crash is the same. */
export interface Assignment {
  launch: Launch;
  number: number;
  count: number;
  /** The ids of its channels. */
  channels: string[];
  adminToken: string;
  isStoreServed: boolean;
  hasFolder: boolean;
  dev: DevMode | undefined;
  /** The parent's version of Realmgate. */
  version: string;
}

/** A socket on its way from one worker to another. Its handle travels beside this. */
export interface GivenSocket {
  process: string;
  kind: string;
  details: unknown;
  unread: Uint8Array | undefined;
}

/** What an address has used of a limit since the last such entry. */
export interface Usage {
  limit: string;
  use: 'held' | 'spent';
  address: string;
  amount: number;
}

/** Each process of the parent's workers, with its worker's pid and private address. */
export type SiblingAddresses = Map<string, { pid: number; url: string | undefined }>;

/** What a worker asks of its parent. */
export interface ParentCalls {
  assignment(): Assignment;
  listen(port: { what: string; host: string; port: number }): number;
  stopListening(port: { what: string; host: string; port: number }): void;
  announce(own: { process: string; url: string | undefined }): void;
  give(socket: GivenSocket): void;
  usage(entries: Usage[]): void;
  /** Its plugins have had their `init`. The answer comes when its channels are free, with who is in them. */
  prepared(): HandedChannel[];
  ready(channels: ListedChannel[]): void;
  failed(error: { code: ErrorCode; message: string; cause: string | undefined }): void;
  /** Its sessions have ended. In a stop, the answer comes when those of all workers have. */
  woundDown(): void;
  stop(): void;
  restart(seconds: number): RestartStatus;
  restartStatus(): RestartStatus;
}

/** What a parent asks of a worker. */
export interface WorkerCalls {
  /** Says whether it still takes that port's connections. */
  connection(port: string): boolean;
  socket(socket: GivenSocket): void;
  siblings(addresses: SiblingAddresses): void;
  usage(entries: Usage[]): void;
  /** Every worker has started. */
  serving(): void;
  command(line: string): string;
  commandNames(): string[];
  banner(about: { channels: ListedChannel[]; isTerminal: boolean }): string;
  /** Frees these channels for its replacement, and plays on meanwhile. */
  handOver(channels: string[]): HandedChannel[];
  /** Sends its players to the replacement, and waits for its rooms. Says whether it still bridges others' players. */
  retire(seconds: number): boolean;
  stop(): void;
}
