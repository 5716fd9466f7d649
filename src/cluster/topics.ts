import type { Scope } from '../plugins/index.js';
import type { Cluster } from './cluster.js';
import { fromJson, toJson } from './json.js';
import { RecordKind } from './link/link.js';
import type { Mesh } from './mesh.js';

const MESSAGE_BYTES = 1024 * 1024;

type Listener = Parameters<Cluster['subscribe']>[1];
type Publication = [topic: string, text: string];

/** Who hears what is published. */
export class Topics {
  readonly #self: string;
  readonly #listeners = new Map<string, Set<Listener>>();
  #mesh?: Mesh;

  constructor(self: string) {
    this.#self = self;
  }

  useMesh(mesh: Mesh): void {
    this.#mesh = mesh;
    mesh.on('link', (link) =>
      link.readJson(RecordKind.published, (_, publication: Publication) => this.#deliver(publication, link.process)),
    );
  }

  subscribe(scope: Scope, topic: string, listener: Listener): () => void {
    const guarded = scope.guard(listener);
    return scope.register(() => {
      const listeners = this.#listeners.get(topic) ?? new Set();
      this.#listeners.set(topic, listeners.add(guarded));
      return () => listeners.delete(guarded) && listeners.size === 0 && this.#listeners.delete(topic);
    });
  }

  publish(topic: string, message: unknown): void {
    const publication: Publication = [topic, toJson(message, MESSAGE_BYTES)];
    let payload: Buffer | undefined;
    for (const { best } of this.#mesh?.peers.values() ?? []) {
      if (best?.link.isSilent === false)
        best.link.send(RecordKind.published, 0, (payload ??= Buffer.from(JSON.stringify(publication))));
    }
    // Later, so that a listener that publishes cannot put its message ahead of this one.
    queueMicrotask(() => this.#deliver(publication, this.#self));
  }

  #deliver([topic, text]: Publication, from: string): void {
    // A copy each, since a listener may change what it is given.
    for (const listener of [...(this.#listeners.get(topic) ?? [])]) listener(fromJson(text), from);
  }
}
