// Each exchange is one transaction, so no kill or outage can lose or copy a coin.
import { Declined, defineFeature, defineRecord, Players, Presence, type Module } from 'realmgate';
import { Bank, Buy, JoinGuild, Offer, Offered } from '../protocol.js';
import { Bag, otherHero, pay } from './heroes.js';

const Trade = defineFeature({ name: 'trade', defaults: { buyer: '', item: '', price: 0 } });
const Member = defineFeature({ name: 'member', defaults: { guild: '' } });
const Guild = defineRecord({ name: 'guild', defaults: { master: '', bank: 0 } });

export const economy: Module = ({ use }) => ({
  init() {
    const players = use(Players);
    players.add(Trade);
    players.add(Member);

    players.on(Offer, async ({ name, item, price }, me) => {
      if (!me.get(Bag).items.includes(item)) throw new Declined('no_item', 'You do not have that.');
      const buyer = await otherHero(players, name, me);
      Object.assign(me.get(Trade), { buyer, item, price });
      await use(Presence).send(buyer, Offered, { name: me.id, item, price });
    });

    // The buyer repeats the terms, so that the seller cannot change them at the last moment.
    players.on(Buy, { when: '[bag.items] < 100' }, async ({ name, item, price }, me) =>
      players.transact([await otherHero(players, name, me), me.id], (seller, buyer) => {
        const [offer, from, to] = [seller.get(Trade), seller.get(Bag), buyer.get(Bag)];
        if (offer.buyer !== buyer.id || offer.item !== item || offer.price !== price || !from.items.includes(item))
          throw new Declined('no_offer', 'That is not on offer.');
        pay(to, price);
        from.gold += price;
        to.items.push(...from.items.splice(from.items.indexOf(item), 1));
        offer.buyer = '';
      }),
    );

    // Whoever names a guild first founds it, and is its master.
    players.on(JoinGuild, { when: "member.guild == ''" }, ({ name }, me) => {
      if (!/^\p{L}{2,24}$/u.test(name)) throw new Declined('bad_name', 'A name has 2 to 24 letters.');
      const id = name.toLowerCase();
      return players.transact([me.id, Guild.refOrCreate(id)], (hero, guild) => {
        guild.master ||= hero.id;
        hero.get(Member).guild = id;
      });
    });

    players.on(Bank, { when: "member.guild != ''" }, ({ amount }, me) =>
      players.transact([me.id, Guild.ref(me.get(Member).guild)], (hero, guild) => {
        if (amount < 0 && guild.master !== hero.id) throw new Declined('not_master', 'Only the master takes gold out.');
        if (guild.bank + amount < 0) throw new Declined('gold', 'The bank does not have that much.');
        pay(hero.get(Bag), amount);
        return { bank: (guild.bank += amount) };
      }),
    );
  },
});
