import { Entities } from '../entities/index.js';
import { Game } from '../game/index.js';
import type { CallDeclaration } from '../packets/index.js';
import * as packets from '../packets-entry.js';
import {
  CodeFiles,
  isPlugin,
  loadModule,
  type Context,
  type Module,
  type Plugin,
  type PluginSource,
  type SourceMaps,
} from '../plugins/index.js';
import { messageOf, RealmgateError } from '../wire/index.js';
import type { Libraries } from './libraries.js';

/** Makes each packet, call, input and entity type that a plugin's files declare, whenever they do, known to the game. */
function declaring(): { library: object; module: Module } {
  const waiting: ((context: Context) => void)[] = [];
  let declare = (declaration: (typeof waiting)[number]): void => void waiting.push(declaration);
  return {
    library: {
      ...packets,
      definePacket(declaration: packets.PacketDeclaration) {
        const packet = packets.definePacket(declaration);
        declare(({ use }) => use(Game).declare(packet));
        return packet;
      },
      defineCall(declaration: CallDeclaration) {
        const call = packets.defineCall(declaration);
        declare(({ use }) => use(Game).declare(call));
        return call;
      },
      defineInput(declaration: packets.InputDeclaration) {
        const input = packets.defineInput(declaration);
        declare(({ use }) => use(Game).declare(input));
        return input;
      },
      defineEntity(declaration: packets.EntityDeclaration) {
        const type = packets.defineEntity(declaration);
        declare(({ has, use }) => has(Entities) && use(Entities).declare(type));
        return type;
      },
    },
    module: (context) => ({
      init() {
        declare = (declaration) => void (context.has(Game) && declaration(context));
        waiting.splice(0).forEach(declare);
      },
    }),
  };
}

/** A plugin whose code is a file and its imports. */
export class PluginFile implements PluginSource {
  readonly label: string;
  readonly entry: PluginSource['entry'];
  #newest: CodeFiles;
  readonly #versions = new WeakMap<Plugin, CodeFiles>();
  readonly #path: string;
  readonly #libraries: Libraries;

  constructor(path: string, label: string, entry: PluginSource['entry'], libraries: Libraries) {
    this.#libraries = libraries;
    this.#path = path;
    this.#newest = new CodeFiles(path);
    this.label = label;
    this.entry = entry;
  }

  get files(): string[] {
    return this.#newest.paths;
  }

  async hasChanged(plugin: Plugin): Promise<boolean> {
    return (await this.#versions.get(plugin)?.haveChanged()) ?? true;
  }

  async load(maps: SourceMaps): Promise<Plugin> {
    const { library, module } = declaring();
    const provided = { ...this.#libraries, 'realmgate/packets': library };
    const files = new CodeFiles(this.#path);
    const exports = await loadModule(this.#path, provided, { maps, files })
      .catch((error: unknown) => {
        if (error instanceof RealmgateError && error.code === 'plugin') throw error;
        throw new RealmgateError('plugin', `${this.label} failed as it loaded: ${messageOf(error)}`, { cause: error });
      })
      .finally(() => (this.#newest = files));
    const found = [exports.default, exports].find(isPlugin);
    if (found) {
      const plugin = { ...found, modules: [module, ...found.modules] };
      this.#versions.set(plugin, files);
      return plugin;
    }
    const message = `${this.label} is no plugin. It needs: export default definePlugin({ name: '…', modules: [ … ] })`;
    throw new RealmgateError('plugin', message);
  }
}
