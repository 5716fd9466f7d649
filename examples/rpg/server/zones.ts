import { Declined, defineTable, Entities, Game, GameData, Parties, Players, Rooms, z } from 'realmgate';
import type { Channel, Context, Module, Session } from 'realmgate';
import { Attack, EnterDungeon, Hero, Monster, Travel, Walk } from '../protocol.js';
import { Bag } from './heroes.js';

const [FULL_HP, DAMAGE, REACH, SWING_MS] = [30, 10, 50, 200];

const [text, whole] = [z.string(), z.int()];
const Monsters = defineTable({
  file: 'monsters.csv',
  schema: z.object({ id: text, zone: text, x: whole, y: whole, hp: whole.min(1), gold: whole.min(0), drop: text }),
});

/** Swings at a monster or a hero, and gives the target if that has felled it. */
export function strike(use: Context['use'], session: Session, type: typeof Hero, id: number) {
  const entities = use(Entities).of(session.channel);
  const swing = use(Game).state('swing', () => ({ nextAt: 0 }))(session);
  const [hero] = entities.ownedBy(session, Hero);
  const target = hero?.hp ? entities.near(hero, REACH, type).find((one) => one.id === id && one.hp > 0) : undefined;
  if (!target) throw new Declined('out_of_reach', 'You cannot reach that.');
  if (Date.now() < swing.nextAt) throw new Declined('too_soon', 'You are still swinging.');
  swing.nextAt = Date.now() + SWING_MS;
  target.hp = Math.max(0, target.hp - DAMAGE);
  return target.hp === 0 ? target : undefined;
}

export const zones: Module = ({ use, every }) => ({
  async init() {
    const [game, players] = [use(Game), use(Players)];
    const monsters = await use(GameData).load(Monsters);

    function spawnMonsters(channel: Channel, zone: string): void {
      const entities = use(Entities).of(channel);
      const alive = new Set(entities.all(Monster).map(({ name }) => name));
      for (const { id, x, y, hp } of monsters.all().filter((row) => row.zone === zone && !alive.has(row.id)))
        entities.spawn(Monster, { name: id, x, y, hp });
    }
    // A room's id is no zone of the table, so a dungeon's monsters stay dead.
    every(3000, () => game.channels.forEach((channel) => spawnMonsters(channel, channel.id)));
    use(Rooms).onOpen('dungeon', ({ channel }) => spawnMonsters(channel, 'dungeon'));

    use(Entities).accept(Walk);
    players.onLogin(({ id, session }) => {
      const entities = use(Entities).of(session.channel);
      const hero = entities.spawn(Hero, { name: id, x: 0, y: 0, hp: FULL_HP }, { owner: session });
      entities.setView(session, { around: hero, radius: 600 });
    });

    players.on(Attack, ({ target }, me) => {
      const felled = strike(use, me.session, Monster, target);
      if (!felled) return;
      use(Entities).of(me.session.channel).despawn(felled);
      const loot = monsters.get(felled.name);
      const bag = me.get(Bag);
      bag.gold += loot?.gold ?? 0;
      if (loot && bag.items.length < 100) bag.items.push(loot.drop);
    });

    players.on(Travel, async ({ to }, { session }) => {
      const refusal = await session.transfer(to);
      if (refusal) throw new Declined(refusal.reason, refusal.message);
    });
    players.on(EnterDungeon, async (_, me) => {
      if (me.session.channel.id !== 'forest') throw new Declined('too_far', 'The way down is in the forest.');
      await use(Parties).enterRoom(me.id, 'dungeon');
    });
  },
});
