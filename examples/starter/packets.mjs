// The server, the clients and the tests share this file. Editors infer each packet's types from it.
import { definePacket, t } from 'realmgate/packets';

export const Guess = definePacket({ name: 'Guess', tag: 1, subject: 1, fields: { number: t.u8 } });

export const Hint = definePacket({ name: 'Hint', tag: 1, subject: 2, sentBy: 'server', fields: { text: t.string } });

export const Won = definePacket({
  name: 'Won',
  tag: 1,
  subject: 3,
  sentBy: 'server',
  fields: { winner: t.u16, number: t.u8 },
});
