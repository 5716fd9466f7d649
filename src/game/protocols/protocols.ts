import { RealmgateError, suggest } from '../../wire/index.js';
import type { ChannelConfig } from '../settings.js';
import { darkriftProtocol } from './darkrift.js';
import { featherProtocol } from './feather.js';
import { linesProtocol } from './lines.js';
import type { Protocol, ProtocolFactory } from './protocol.js';

/** A channel may read one protocol and write another. */
export interface ProtocolPair {
  in: Protocol;
  out: Protocol;
}

/** The protocols that channels can name. */
export class Protocols {
  readonly #factories = new Map<string, ProtocolFactory>([
    ['darkrift', darkriftProtocol],
    ['feather', featherProtocol],
    ['lines', linesProtocol],
  ]);

  add(name: string, create: ProtocolFactory): () => void {
    const key = name.toLowerCase();
    if (this.#factories.has(key)) throw new RealmgateError('plugin', `There is already a protocol named "${key}".`);
    this.#factories.set(key, create);
    return () => this.#factories.delete(key);
  }

  of(channel: ChannelConfig): ProtocolPair {
    const { protocol } = channel;
    if (typeof protocol !== 'string')
      return { in: this.#create(protocol.in, channel), out: this.#create(protocol.out, channel) };
    const both = this.#create(protocol, channel);
    return { in: both, out: both };
  }

  #create(name: string, channel: ChannelConfig): Protocol {
    const create = this.#factories.get(name);
    if (create) return create(channel);
    const known = [...this.#factories.keys()];
    const hint = suggest(name, known) || ` There are ${known.join(', ')}.`;
    throw new RealmgateError('config', `Channel "${channel.id}" names the unknown protocol "${name}".${hint}`);
  }
}
