import { Cluster } from '../cluster/index.js';
import { Calendar, Players, type PlayersConfig } from '../players/index.js';
import { Operations, validate, type Module } from '../plugins/index.js';
import { KeyedQueue, Store } from '../store/index.js';
import { Boards, firstDayOf } from './boards.js';
import { handleOperations } from './operations.js';
import { Rankings, rankingSchema, type Ranking, type Score, type SeasonChoice } from './rankings.js';
import { addOptions, boardChoice, request, score, scores, size, type RankingRequest } from './requests.js';

const SINGLETON = 'realmgate.rankings';
/** The first request for a large ranking waits while that is loaded. */
const ANSWER_SECONDS = 120;
/** Answered when a process has made the writes that it has begun for an id. */
const FLUSH_TOPIC = 'realmgate.rankings.flush';

/** Provides `Rankings`. The first process that uses one holds them all in memory, and answers for the others. */
export function rankingsModule({ players }: Pick<PlayersConfig, 'players'>): Module {
  return ({ provide, use }) => {
    let ownCalendar: Calendar | undefined;
    const calendar = () => (ownCalendar ??= new Calendar(players.resets));
    /** By id, so that a deletion too comes after the writes that were asked for before it. */
    const writes = new KeyedQueue();

    async function ask(given: Record<string, unknown> & Pick<RankingRequest, 'call'>): Promise<unknown> {
      const checked = validate(request, given);
      const send = () => use(Cluster).askSingleton(SINGLETON, checked, ANSWER_SECONDS);
      return 'id' in checked && checked.call !== 'around' ? writes.run(checked.id, send) : send();
    }

    /** The player's last handlers and logout hooks may have run in another process, and set a score there. */
    async function removePlayer(id: string): Promise<void> {
      const cluster = use(Cluster);
      await Promise.allSettled(cluster.others().map((process) => cluster.ask(process, FLUSH_TOPIC, id)));
      await ask({ call: 'removePlayer', id });
    }

    const write = (call: 'set' | 'keepBest') => async (ranking: Ranking, id: string, value: number) =>
      score.parse(await ask({ call, ranking, id, score: value }));

    function add(ranking: Ranking, id: string, amount: number): Promise<Score>;
    function add(ranking: Ranking, id: string, amount: number, options: { key: string }): Promise<Score | undefined>;
    async function add(ranking: Ranking, id: string, amount: number, options?: { key: string }) {
      // Plugins run with no type check, and a key in the place of the options must not pass for none.
      const { key } = validate(addOptions, options ?? {});
      return score.nullish().parse(await ask({ call: 'add', ranking, id, score: amount, key })) ?? undefined;
    }

    const around = async (ranking: Ranking, id: string, count = 5, { season }: SeasonChoice = {}) =>
      scores.parse(await ask({ call: 'around', ranking, id, count, season }));

    const rankings: Rankings = {
      set: write('set'),
      add,
      keepBest: write('keepBest'),
      remove: async (ranking, id, { season } = {}) => void (await ask({ call: 'remove', ranking, id, season })),
      top: async (ranking, count = 10, { season, offset = 0 } = {}) =>
        scores.parse(await ask({ call: 'top', ranking, count, offset, season })),
      rank: async (ranking, id, options) => (await around(ranking, id, 0, options))[0],
      around,
      size: async (ranking, { season } = {}) => size.parse(await ask({ call: 'size', ranking, season })),
      seasonOf: (ranking, { season } = {}) =>
        firstDayOf(calendar(), ranking, validate(boardChoice, { ranking, season })),
    };

    return {
      awake: () => provide(Rankings, rankings),
      init() {
        use(Players).onDelete(removePlayer);
        handleOperations(use(Operations), rankings, use(Store), async (range) =>
          rankingSchema.array().parse(await ask({ call: 'declarations', ...range })),
        );
        use(Cluster).answer(FLUSH_TOPIC, async (id) => void (await writes.pending(String(id))));
        use(Cluster).singleton(
          SINGLETON,
          (lease) => {
            const boards = new Boards(use(Store), lease, calendar());
            return (message) => boards.handle(request.parse(message));
          },
          { onDemand: true },
        );
      },
      // A write that a plugin did not wait for is still made before the store closes.
      shut: () => writes.idle,
    };
  };
}
