import { z } from 'zod';
import { defineOperation, type Operations } from '../plugins/index.js';
import type { Meter } from '../stats/index.js';
import type { OwnRooms } from './own-rooms.js';
import { noSuchRoom } from './requests.js';
import type { LiveRoom } from './room.js';
import { roomFields } from './settings.js';

const room = z.object({
  id: z.string(),
  kind: z.string(),
  host: z.string(),
  process: z.string(),
  connections: z.int().describe('Seats that are taken, reserved or held.'),
  max_connections: z.int(),
  access: z.enum(['sent', 'code', 'public']),
  locked: z.boolean(),
  fields: roomFields,
  since: z.iso.datetime(),
});

export const roomOperations = {
  listRooms: defineOperation({
    route: 'GET /admin/open-rooms',
    commands: {
      rooms: {
        usage: '[kind]',
        columns: ['id', 'connections', 'max_connections', 'access', 'locked', 'fields', 'since'],
        yields: true,
      },
    },
    summary: 'Lists the rooms, of one kind or of all, oldest first',
    input: z.strictObject({
      kind: z.string().optional(),
      limit: z.coerce.number().int().min(1).optional().describe('Only this many, the newest.'),
    }),
    output: z.array(room),
    everywhere: (lists, { limit = Infinity }) =>
      lists
        .flat()
        .sort((a, b) => Date.parse(a.since) - Date.parse(b.since))
        .slice(-limit),
  }),
  closeRoom: defineOperation({
    route: 'DELETE /admin/open-rooms/:id',
    access: 'moderate',
    commands: { 'close-room': { usage: '<id> [message...]', yields: true } },
    summary: 'Ends the sessions of a room, and closes it',
    input: z.strictObject({ id: z.string(), message: z.string().max(2000).optional() }),
    output: room,
    everywhere: ([closed]) => closed,
  }),
};

const view = (one: LiveRoom): z.output<typeof room> => ({
  id: one.id,
  kind: one.kind,
  host: one.row.parent,
  process: one.row.owner ?? '',
  connections: one.connections,
  max_connections: one.maxConnections,
  access: one.access,
  locked: one.isLocked,
  fields: one.fields,
  since: new Date(one.since).toISOString(),
});

export function handleOperations(operations: Operations, { rooms }: OwnRooms): void {
  operations.handle(roomOperations.listRooms, ({ kind, limit = Infinity }) =>
    [...rooms.values()]
      .filter((one) => kind === undefined || one.kind === kind)
      .slice(-limit)
      .map(view),
  );
  operations.handle(roomOperations.closeRoom, async ({ id, message }) => {
    const one = rooms.get(id);
    if (!one) throw noSuchRoom(id);
    const before = view(one);
    await one.close(message);
    return before;
  });
}

export function roomMeters({ kinds, rooms, totals }: OwnRooms): Meter[] {
  const sumByKind = (valueOf: (room: LiveRoom) => number) => () => {
    const sums = new Map(Array.from(kinds.keys(), (kind) => [kind, 0]));
    for (const one of rooms.values()) sums.set(one.kind, (sums.get(one.kind) ?? 0) + valueOf(one));
    return sums;
  };
  const label = 'kind';
  return [
    { name: 'realmgate_open_rooms', help: 'Rooms that are open', label, history: 'sum', read: sumByKind(() => 1) },
    { name: 'realmgate_room_seats', help: 'Seats taken in rooms', label, read: sumByKind((one) => one.connections) },
    { name: 'realmgate_rooms_opened_total', help: 'Rooms opened', label, read: () => totals },
  ];
}
