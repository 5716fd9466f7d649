import type { Processes } from '../directory/index.js';
import { withTimeout, type Scope } from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import { noAnswerFrom } from './link/calls.js';
import { fromJson, toJson } from './json.js';
import type { Mesh } from './mesh.js';

type Handler = Parameters<Processes['answer']>[1];

/** What plugins ask of one process. */
export class Questions {
  readonly #self: string;
  readonly #handlers = new Map<string, Handler>();
  #mesh?: Mesh;

  constructor(self: string) {
    this.#self = self;
  }

  useMesh(mesh: Mesh): void {
    this.#mesh = mesh;
    mesh.handlers.set('ask', ({ topic, text }: { topic: string; text: string }, { process }) =>
      this.#answerHere(topic, text, process),
    );
  }

  answer(scope: Scope, topic: string, handler: Handler): void {
    scope.register(() => {
      if (this.#handlers.has(topic)) throw new RealmgateError('plugin', `Two handlers answer the topic "${topic}".`);
      this.#handlers.set(topic, (message, from) => scope.track(handler(message, from)));
      return () => this.#handlers.delete(topic);
    });
  }

  async ask(process: string, topic: string, message: unknown, seconds = 10): Promise<unknown> {
    const text = toJson(message);
    if (process === this.#self) return fromJson(await this.#askSelf(topic, text, seconds));
    if (!this.#mesh) throw noAnswerFrom(process);
    return fromJson(await this.#mesh.call<string>(process, 'ask', { topic, text }, { seconds }));
  }

  #askSelf(topic: string, text: string, seconds: number): Promise<string> {
    return withTimeout(seconds * 1000, this.#answerHere(topic, text, this.#self), () => {
      throw noAnswerFrom(this.#self);
    });
  }

  async #answerHere(topic: string, text: string, from: string): Promise<string> {
    const handler = this.#handlers.get(topic);
    if (!handler) throw new RealmgateError('not_found', `Nothing in process ${this.#self} answers "${topic}".`);
    try {
      return toJson(await handler(fromJson(text), from));
    } catch (cause) {
      throw cause instanceof RealmgateError ? cause : new RealmgateError('plugin', messageOf(cause), { cause });
    }
  }
}
