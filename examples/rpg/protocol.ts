// All that the server and its clients say to each other. A hero's name is also their player's id.
import { defineCall, defineEntity, defineInput, definePacket, t } from 'realmgate/packets';

const place = t.quantized(0.25);
const body = { x: place, y: place, name: t.string, hp: t.u16 };
const named = { name: t.string };

// Heroes
export const ListHeroes = defineCall({ name: 'ListHeroes', tag: 1, subject: 1, reply: { names: t.array(t.string) } });
export const CreateHero = defineCall({ name: 'CreateHero', tag: 1, subject: 2, request: named });
export const Belongings = definePacket({
  name: 'Belongings',
  tag: 1,
  subject: 1,
  sentBy: 'server',
  fields: { gold: t.varuint, items: t.array(t.string) },
});

// Zones
export const Hero = defineEntity({ name: 'Hero', type: 1, fields: body });
export const Monster = defineEntity({ name: 'Monster', type: 2, fields: body });
export const Walk = defineInput({
  name: 'Walk',
  tag: 2,
  subject: 1,
  entity: Hero,
  fields: { dx: t.i8, dy: t.i8 },
  step(hero, { dx, dy }, seconds) {
    const length = Math.hypot(dx, dy) || 1;
    hero.x += (dx / length) * 200 * seconds;
    hero.y += (dy / length) * 200 * seconds;
  },
});
export const Attack = defineCall({ name: 'Attack', tag: 2, subject: 1, request: { target: t.varuint } });
export const Travel = defineCall({ name: 'Travel', tag: 2, subject: 2, request: { to: t.enum(['town', 'forest']) } });
export const EnterDungeon = defineCall({ name: 'EnterDungeon', tag: 2, subject: 3 });

// Trades and guilds
const deal = { ...named, item: t.string, price: t.u32 };
export const Offer = defineCall({ name: 'Offer', tag: 3, subject: 1, request: deal });
export const Offered = definePacket({ name: 'Offered', tag: 3, subject: 1, sentBy: 'server', fields: deal });
export const Buy = defineCall({ name: 'Buy', tag: 3, subject: 2, request: deal });
export const JoinGuild = defineCall({ name: 'JoinGuild', tag: 3, subject: 3, request: named });
export const Bank = defineCall({
  name: 'Bank',
  doc: "Pays gold into the guild's bank, or with a negative amount, takes it out.",
  tag: 3,
  subject: 4,
  request: { amount: t.i32 },
  reply: { bank: t.varuint },
});

// Whispers, friends, mail and parties
const words = { ...named, text: t.string };
const letter = { ...words, gold: t.u32 };
export const Whisper = defineCall({ name: 'Whisper', tag: 4, subject: 1, request: words });
export const Whispered = definePacket({ name: 'Whispered', tag: 4, subject: 1, sentBy: 'server', fields: words });
export const Befriend = defineCall({ name: 'Befriend', tag: 4, subject: 2, request: named });
export const Friend = definePacket({
  name: 'Friend',
  tag: 4,
  subject: 2,
  sentBy: 'server',
  fields: { ...named, online: t.bool },
});
export const SendMail = defineCall({ name: 'SendMail', tag: 4, subject: 3, request: letter });
export const TakeMail = defineCall({
  name: 'TakeMail',
  tag: 4,
  subject: 4,
  reply: { letters: t.array(t.struct(letter)) },
});
export const Invite = defineCall({ name: 'Invite', tag: 4, subject: 5, request: named });
export const JoinParty = defineCall({ name: 'JoinParty', tag: 4, subject: 6, request: named });
export const LeaveParty = defineCall({ name: 'LeaveParty', tag: 4, subject: 7 });

// Duels
export const QueueForDuel = defineCall({ name: 'QueueForDuel', tag: 5, subject: 1 });
export const LeaveQueue = defineCall({ name: 'LeaveQueue', tag: 5, subject: 4 });
export const Strike = defineCall({ name: 'Strike', tag: 5, subject: 2, request: { target: t.varuint } });
export const DuelEnded = definePacket({
  name: 'DuelEnded',
  tag: 5,
  subject: 1,
  sentBy: 'server',
  fields: { hasWon: t.bool, rating: t.i32 },
});
export const Leaderboard = defineCall({
  name: 'Leaderboard',
  tag: 5,
  subject: 3,
  reply: { top: t.array(t.struct({ id: t.string, score: t.i32 })) },
});
