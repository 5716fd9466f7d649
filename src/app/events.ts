import { isPromise } from 'node:util/types';
import type { Logger } from 'pino';
import { Directory } from '../directory/index.js';
import { Game, type Session } from '../game/index.js';
import { Http } from '../http/index.js';
import { Scope, type Module, type Plugin } from '../plugins/index.js';
import type { CloseReason, ServerList } from '../wire/index.js';

/** What an embedding program can listen to, and what its listeners get. */
export interface RealmgateEvents {
  start: [];
  join: [session: Session];
  leave: [session: Session, reason: CloseReason];
  /** The server list as clients get it: at the start, and after changes. */
  channels: [list: ServerList];
  /** An operator has asked for a stop, which is up to the listener. With none, the operator is refused. */
  stopRequest: [];
  /** It has stopped. `error` says what could not be saved or shut. */
  stop: [error: unknown];
}

export type RealmgateListener<Event extends keyof RealmgateEvents> = (...values: RealmgateEvents[Event]) => unknown;

/** The embedding program's listeners. They outlive a stop, and one that throws is logged. */
export class Events {
  readonly #listeners: { [Event in keyof RealmgateEvents]: Set<RealmgateListener<Event>> } = {
    start: new Set(),
    join: new Set(),
    leave: new Set(),
    channels: new Set(),
    stopRequest: new Set(),
    stop: new Set(),
  };
  readonly #scope: Scope;

  constructor(log: Logger) {
    this.#scope = new Scope('embedder', log);
    this.#scope.activate();
  }

  on<Event extends keyof RealmgateEvents>(event: Event, listener: RealmgateListener<Event>): () => void {
    if (!Object.hasOwn(this.#listeners, event))
      throw new TypeError(`There is no event "${event}". There are ${Object.keys(this.#listeners).join(', ')}.`);
    return this.#scope.keep<RealmgateListener<Event>>(this.#listeners[event], this.#scope.guard(listener));
  }

  has(event: keyof RealmgateEvents): boolean {
    return this.#listeners[event].size > 0;
  }

  /** Gives a promise if a listener does, so that a stop waits for the plugin's callback that returns it. */
  emit<Event extends keyof RealmgateEvents>(event: Event, ...values: RealmgateEvents[Event]): unknown {
    const pending = [...this.#listeners[event]].map((listener) => listener(...values)).filter(isPromise);
    return pending.length > 0 ? Promise.all(pending) : undefined;
  }
}

/** The directory keeps the list only as the text that it sends. */
const parseList: (text: string) => ServerList = JSON.parse;

/** Feeds the events of one role. The list is the same in all, so only the `front` one reports it. */
export function eventsPlugin(events: Events, front: boolean): Plugin {
  const module: Module = ({ use, has, after }) => {
    let told = '';
    let isDue = false;

    function tellList() {
      isDue = false;
      const text = use(Directory).listText(new URL(use(Http).url).hostname);
      return text !== told && events.emit('channels', parseList((told = text)));
    }
    function listChanged() {
      if (isDue || !events.has('channels')) return;
      isDue = true;
      after(0, tellList);
    }

    return {
      readyExecute() {
        if (!front) return;
        use(Directory).onChange(listChanged);
        listChanged();
      },
      init() {
        if (!has(Game)) return;
        use(Game).onJoin((session) => events.emit('join', session));
        use(Game).onLeave((session, reason) => events.emit('leave', session, reason));
      },
    };
  };
  return { name: 'embedding', modules: [module] };
}
