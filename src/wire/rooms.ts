/** What a game says of a room, such as its map and mode. */
export type RoomFields = Record<string, string | number | boolean>;

/** A room that anyone may enter, as the list of rooms shows it. Join it by its `id`. */
export interface ListedRoom {
  id: string;
  kind: string;
  connections: number;
  max_connections: number;
  fields: RoomFields;
}

/** Asks for the rooms of a kind that have these fields. */
export interface RoomQuery {
  room: string;
  fields: RoomFields;
}

export interface RoomList {
  /** The fullest first. */
  rooms: ListedRoom[];
}

/** Relative to the gateway's URL. A GET gives the list of a kind's rooms, and a WebSocket watches it. */
export const ROOMS_PATH = 'lobby/rooms/';

export function roomsPath({ room, fields }: RoomQuery): string {
  const query = new URLSearchParams(
    Object.entries(fields).map(([name, value]): [string, string] => [name, String(value)]),
  );
  return `${ROOMS_PATH}${encodeURIComponent(room)}?${query.toString()}`;
}
