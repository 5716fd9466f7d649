import { defineService } from '../plugins/index.js';
import type { CommitWrite } from '../store/index.js';

/** Answers a request, with JSON or a promise of it. `from` is the process that asks. */
export type RequestHandler = (message: unknown, from: string) => unknown;

/** What a singleton's task is given, each time that it starts. */
export interface SingletonLease {
  /** Aborted when the task must stop: its lease is lost, its plugin unloads, or the process stops. */
  readonly signal: AbortSignal;
  /** A commit of the store that lands only while this lease holds. Once that is lost, it rejects with `unavailable`. */
  commit(writes: CommitWrite[]): Promise<boolean>;
}

/** Messages between the plugins of every process. It works the same when there is only one. */
export interface Cluster {
  /** This process's id. */
  readonly self: string;
  /**
   * Sends JSON of up to 1 MiB to the topic's subscribers in every process that answers just now, this one included.
   * Each hears it at most once, and one process's messages in order.
   */
  publish(topic: string, message: unknown): void;
  /** Hears a topic until the plugin unloads, or the returned function is called. `from` is the publisher's process. */
  subscribe(topic: string, listener: (message: unknown, from: string) => unknown): () => void;
  /** The ids of the other processes that answer just now. */
  others(): string[];
  /** Answers the requests under a topic that are sent to this process. A topic has one handler in a process. */
  answer(topic: string, handler: RequestHandler): void;
  /**
   * Sends a request to a process, which may be this one, and gives its answer. Rejects with the handler's error, with
   * `not_found` if there is no handler, or with `unavailable` if no answer comes within `seconds` (10 if left out).
   */
  ask(process: string, topic: string, message?: unknown, seconds?: number): Promise<unknown>;
  /**
   * Runs a task in exactly one of the processes that call this with its name, and starts it again in another when that
   * one goes. It may return a handler for `askSingleton`. With `onDemand` it starts only for a request. The returned
   * function takes this process out of the running.
   */
  singleton(
    name: string,
    task: (lease: SingletonLease) => RequestHandler | Promise<RequestHandler> | Promise<void> | void,
    options?: { onDemand?: boolean },
  ): () => void;
  /** Like `ask`, for a singleton wherever it runs. It waits while the singleton moves, and is handled at most once. */
  askSingleton(name: string, message?: unknown, seconds?: number): Promise<unknown>;
}

export const Cluster = defineService<Cluster>('cluster');
