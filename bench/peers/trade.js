// The trade that Realmgate and PostgreSQL both make.
export const PLAYERS = 1000;
export const PRICE = 10;

export const bagOf = (player) => ({
  gold: 1_000_000,
  items: Array.from({ length: 50 }, (_, at) => ({ id: 50 * player + at, kind: 'sword', quality: at % 7, stack: 1 })),
});

/** A seller and a buyer. */
export function pairOf() {
  const seller = Math.floor(Math.random() * PLAYERS);
  return [seller, (seller + 1 + Math.floor(Math.random() * (PLAYERS - 1))) % PLAYERS];
}

export function trade(seller, buyer) {
  buyer.items.push(...seller.items.splice(Math.floor(Math.random() * seller.items.length), 1));
  buyer.gold -= PRICE;
  seller.gold += PRICE;
}

/** Runs a task `count` times, `lanes` at a time. */
export async function inLanes(count, lanes, task) {
  let next = 0;
  async function work() {
    while (next < count) await task(next++);
  }
  await Promise.all(Array.from({ length: lanes }, work));
}
