// A client joins with no hero to list and create them, and then joins again with `hero` in its request.
import { Character, Declined, defineFeature, defineRecord, Game, Players, RealmgateError, refuse } from 'realmgate';
import type { Module, Player } from 'realmgate';
import { Belongings, CreateHero, ListHeroes } from '../protocol.js';

export const Bag = defineFeature({ name: 'bag', defaults: { gold: 100, items: ['sword'] } });
const Account = defineRecord({ name: 'account', defaults: { heroes: 0 } });

export function pay(bag: { gold: number }, gold: number): void {
  if (bag.gold < gold) throw new Declined('gold', 'There is not enough gold.');
  bag.gold -= gold;
}

/** Finds a hero by a name that a player has typed, in any letter case. */
export async function otherHero(players: Players, name: string, me: Player): Promise<string> {
  const id = await players.named(name);
  if (id === undefined || id === me.id) throw new Declined('no_hero', 'There is no other hero of that name.');
  return id;
}

export const heroes: Module = ({ use }) => ({
  init() {
    const [game, players] = [use(Game), use(Players)];
    players.add(Bag, { login: (bag, me) => me.send(Belongings, bag) });
    players.onChange((me, features) => features.has(Bag.name) && me.send(Belongings, me.get(Bag)));

    players.choose(async ({ identity, request: { hero } }) => {
      if (hero === undefined) return undefined;
      return (await players.ownedBy(identity.id)).find((id) => id === hero) ?? refuse('auth', 'That is not your hero.');
    });

    game.on(ListHeroes, async (_, { identity }) => ({ names: identity ? await players.ownedBy(identity.id) : [] }));

    game.on(CreateHero, async ({ name }, { identity }) => {
      if (!identity || !/^\p{L}{2,16}$/u.test(name)) throw new Declined('bad_name', 'A name has 2 to 16 letters.');
      const hero = Character.create(name, { owner: identity.id, name });
      try {
        await players.transact([Account.refOrCreate(identity.id), hero], (account) => {
          if (++account.heroes > 3) throw new Declined('too_many', 'An account has up to three heroes.');
        });
      } catch (error) {
        const isTaken = error instanceof RealmgateError && error.code === 'conflict';
        throw isTaken ? new Declined('name_taken', 'That name is taken.') : error;
      }
    });
  },
});
