import { Declined, defineFeature, Parties, Players, Presence, RedPoints, type Module } from 'realmgate';
import {
  Befriend,
  Friend,
  Invite,
  JoinParty,
  LeaveParty,
  SendMail,
  TakeMail,
  Whisper,
  Whispered,
} from '../protocol.js';
import { Bag, otherHero, pay } from './heroes.js';

const Friends = defineFeature({ name: 'friends', defaults: { names: new Set<string>() } });
const Mail = defineFeature({
  name: 'mail',
  defaults: { letters: [] as { name: string; text: string; gold: number }[] },
});

export const social: Module = ({ use }) => ({
  init() {
    const [players, presence, parties] = [use(Players), use(Presence), use(Parties)];

    players.on(Whisper, async ({ name, text }, me) => {
      const to = await otherHero(players, name, me);
      if (!(await presence.send(to, Whispered, { name: me.id, text: text.slice(0, 200) })))
        throw new Declined('offline', `${to} is not online.`);
    });

    players.add(Friends);
    players.on(Befriend, { when: '[friends.names] < 100' }, async ({ name }, me) => {
      const friend = await otherHero(players, name, me);
      me.get(Friends).names.add(friend);
    });
    presence.watch(
      Friends,
      ({ names }) => names,
      (me, name, where) => me.send(Friend, { name, online: where !== undefined }),
    );

    players.add(Mail);
    use(RedPoints).add('mail', '[mail.letters]');
    players.on(SendMail, async ({ name, text, gold }, me) =>
      players.transact([me.id, await otherHero(players, name, me)], (sender, receiver) => {
        const { letters } = receiver.get(Mail);
        if (letters.length >= 50) throw new Declined('mailbox_full', 'That mailbox is full.');
        pay(sender.get(Bag), gold);
        letters.push({ name: sender.id, text: text.slice(0, 500), gold });
      }),
    );
    players.on(TakeMail, (_, me) => {
      const letters = me.get(Mail).letters.splice(0);
      for (const { gold } of letters) me.get(Bag).gold += gold;
      return { letters };
    });

    players.on(Invite, async ({ name }, me) => parties.invite(me.id, await otherHero(players, name, me)));
    players.on(JoinParty, ({ name }, me) => parties.join(me.id, name));
    players.on(LeaveParty, (_, me) => parties.leave(me.id));
  },
});
