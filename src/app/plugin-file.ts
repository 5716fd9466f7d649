import { Game } from '../game/index.js';
import * as packets from '../packets-entry.js';
import {
  isPlugin,
  loadModule,
  type Module,
  type Plugin,
  type PluginSource,
  type SourceMaps,
} from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { Libraries } from './libraries.js';

/** Makes each packet that a plugin's files declare, whenever they do, known to the game. */
function declaring(): { definePacket: (declaration: packets.PacketDeclaration) => packets.Packet; module: Module } {
  const declared: packets.Packet[] = [];
  let game: Game | undefined;
  return {
    definePacket(declaration) {
      const packet = packets.definePacket(declaration);
      if (game) game.declare(packet);
      else declared.push(packet);
      return packet;
    },
    module: ({ has, use }) => ({
      init() {
        game = has(Game) ? use(Game) : undefined;
        for (const packet of declared.splice(0)) game?.declare(packet);
      },
    }),
  };
}

/** A plugin whose code is a file and its imports. */
export class PluginFile implements PluginSource {
  readonly label: string;
  readonly entry: PluginSource['entry'];
  files: string[];
  readonly #path: string;
  readonly #libraries: Libraries;

  constructor(path: string, label: string, entry: PluginSource['entry'], libraries: Libraries) {
    this.#libraries = libraries;
    this.#path = path;
    this.files = [path];
    this.label = label;
    this.entry = entry;
  }

  async load(maps: SourceMaps): Promise<Plugin> {
    const { definePacket, module } = declaring();
    const provided = { ...this.#libraries, 'realmgate/packets': { ...packets, definePacket } };
    const files = new Set([this.#path]);
    const exports = await loadModule(this.#path, provided, { maps, files })
      .catch((error: unknown) => {
        if (error instanceof RealmgateError && error.code === 'plugin') throw error;
        throw new RealmgateError('plugin', `${this.label} failed as it loaded: ${messageOf(error)}`, { cause: error });
      })
      .finally(() => (this.files = [...files]));
    const plugin = [exports.default, exports].find(isPlugin);
    if (plugin) return { ...plugin, modules: [module, ...plugin.modules] };
    const message = `${this.label} is no plugin. It needs: export default definePlugin({ name: '…', modules: [ … ] })`;
    throw new RealmgateError('plugin', message);
  }
}
