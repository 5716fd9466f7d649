import { definePacket, gbk, t } from 'realmgate/packets';

export const Message = definePacket({ name: 'Message', header: '20', sentBy: 'server', fields: { text: gbk() } });

export const HeroInfo = definePacket({
  name: 'HeroInfo',
  header: '3d01',
  sentBy: 'server',
  fields: { level: t.u16, name: gbk() },
});
