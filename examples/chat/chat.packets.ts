import { definePacket, t } from 'realmgate/packets';

export const Say = definePacket({ name: 'Say', tag: 1, subject: 1, fields: { text: t.string } });

export const Said = definePacket({
  name: 'Said',
  tag: 1,
  subject: 2,
  sentBy: 'server',
  fields: { from: t.u16, text: t.string },
});
