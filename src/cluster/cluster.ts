import { defineService } from '../plugins/index.js';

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
}

export const Cluster = defineService<Cluster>('cluster');
