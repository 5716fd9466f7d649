// The plugin that Realmgate runs in the economy's benchmarks. Each route makes one workload inside the server.
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { defineFeature, defineRanking, defineRecord, Http, Players, Rankings, Records } from 'realmgate';
import { bagOf, inLanes, pairOf, trade } from './peers/trade.js';

const Bag = defineFeature({ name: 'bag', defaults: { gold: 0, items: [] } });
const Hoard = defineFeature({ name: 'hoard', defaults: { counter: 0, items: [] } });
const Guild = defineRecord({ name: 'guild', defaults: { bank: 0 } });
const Arena = defineRanking({ name: 'arena' });

const idOf = (n) => `player-${n}`;
const scoreOf = (n) => (n * 7919) % 999_983;

/** The main thread's most milliseconds of CPU between two runs of a timer. By the clock, a busy machine would count. */
function watchStalls() {
  let [longest, last] = [0, process.threadCpuUsage()];
  function look() {
    const { user, system } = process.threadCpuUsage(last);
    [longest, last] = [Math.max(longest, (user + system) / 1000), process.threadCpuUsage()];
  }
  const timer = setInterval(look, 1);
  return () => (clearInterval(timer), look(), longest);
}

function workloads(players, rankings, records) {
  const rankingCalls = {
    set: (n) => rankings.set(Arena, `newcomer-${n}`, scoreOf(n)),
    add: (n) => rankings.add(Arena, idOf(scoreOf(n)), 1 + (n % 50)),
    rank: (n) => rankings.rank(Arena, idOf(scoreOf(n))),
    top: () => rankings.top(Arena, 100),
  };
  return {
    trade: ({ count, lanes }) =>
      inLanes(count, lanes, () =>
        players.transact(pairOf().map(idOf), (seller, buyer) => trade(seller.get(Bag), buyer.get(Bag))),
      ),

    /** So many players pay into one bank in the same moment. */
    async deposit({ count }) {
      const pay = (player, guild) => void ((player.get(Bag).gold -= 1), (guild.bank += 1));
      const deposit = (_, n) => players.transact([idOf(n), Guild.refOrCreate('wolves')], pay);
      const outcomes = await Promise.allSettled(Array.from({ length: count }, deposit));
      const failed = outcomes.filter(({ status }) => status === 'rejected').length;
      return { failed, ...(await records.read(Guild, 'wolves')) };
    },

    /** Each call comes in a turn of the event loop of its own, as a client's packet would. */
    async rankings({ call, count, lanes }) {
      const longestStall = watchStalls();
      await inLanes(count, lanes, (n) => setImmediate().then(() => rankingCalls[call](n)));
      return { stall: longestStall() };
    },

    async hoard({ owners }) {
      const items = Array.from({ length: 200 }, (_, n) => bagOf(n).items).flat();
      for (let n = 0; n < owners; n++)
        await players.update(idOf(n), (player) => (player.get(Hoard).items = structuredClone(items).concat(items)));
    },

    /** The first `owners` change a counter once a second, while the others take turns to change and save. */
    async saves({ owners, others, count }) {
      const change = (n) => players.find(idOf(n)).get(Hoard).counter++;
      const timer = setInterval(() => Array.from({ length: owners }, (_, n) => change(n)), 1000);
      const times = [];
      for (let turn = 0; turn < count; turn++) {
        const [n, start] = [owners + (turn % others), performance.now()];
        change(n);
        await players.find(idOf(n)).save();
        times.push(performance.now() - start);
        await sleep(20);
      }
      clearInterval(timer);
      return { times };
    },
  };
}

const economy = ({ use }) => ({
  init() {
    const players = use(Players);
    players.add(Bag, { create: (bag, { id }) => Object.assign(bag, bagOf(Number(id.split('-')[1]))) });
    players.add(Hoard);
    for (const [name, run] of Object.entries(workloads(players, use(Rankings), use(Records))))
      use(Http).route({ method: 'POST', url: `/${name}`, handler: async ({ body }) => (await run(body)) ?? {} });
  },
});

export default { name: 'economy', modules: [economy] };
