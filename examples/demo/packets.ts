// What the server and the page both know. Each declaration gives the types and the codec for both ends.
import { definePacket, t } from 'realmgate/packets';

export const WIDTH = 1400;
export const HEIGHT = 900;

const place = { x: t.u16, y: t.u16 };
const fromClient = (subject: number) => ({ tag: 100, subject, sentBy: 'client' }) as const;
const fromServer = (subject: number) => ({ tag: 101, subject, sentBy: 'server' }) as const;

// A client says only what it wants to do. Where it is, and what it catches, is for the server to say.
export const Enter = definePacket({ name: 'Enter', ...fromClient(1), fields: { name: t.string } });
export const Steer = definePacket({ name: 'Steer', ...fromClient(2), fields: { dx: t.i16, dy: t.i16 } });
export const Dash = definePacket({ name: 'Dash', ...fromClient(3) });
export const Say = definePacket({ name: 'Say', ...fromClient(4), fields: { text: t.string } });

export const Scene = definePacket({
  name: 'Scene',
  ...fromServer(1),
  fields: {
    walkers: t.array(t.struct({ id: t.u16, ...place })),
    flies: t.array(t.struct({ id: t.u32, ...place, isGolden: t.bool })),
  },
});
export const Roster = definePacket({
  name: 'Roster',
  ...fromServer(2),
  fields: { walkers: t.array(t.struct({ id: t.u16, name: t.string, caught: t.u32 })) },
});
export const Caught = definePacket({ name: 'Caught', ...fromServer(3), fields: { ...place, worth: t.u8 } });
export const Said = definePacket({ name: 'Said', ...fromServer(4), fields: { id: t.u16, text: t.string } });
