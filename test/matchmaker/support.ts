import { expect } from 'vitest';
import { Matchmaker } from 'realmgate';
import { plugin, startGate } from '../support/gate.js';
import { arena } from '../rooms/support.js';

export { ask, askAsGuest, client, guest, roomsOf } from '../rooms/support.js';

/** The configuration of a game with the mode `duel`. Its matches gather in `started`. */
export function duels(mode = {}, init = () => {}, started = []) {
  const game = plugin((context) => {
    const matchmaker = context.use(Matchmaker);
    matchmaker.add({ name: 'duel', room: 'arena', teams: [1, 1], ...mode });
    matchmaker.onStart('duel', (match) => started.push(match));
    init(matchmaker, context);
  });
  return { rooms: [arena({ joinable: false })], auth: { guests: true }, plugins: [game] };
}

export async function startDuels(mode = {}, config = {}, init?) {
  const started = [];
  const gate = await startGate({ ...duels(mode, init, started), ...config });
  return Object.assign(gate, { started, matchmaker: gate.use(Matchmaker) });
}

export const waiting = async (gate) => (await gate.admin.listMatchModes())[0].waiting;
export const untilWaiting = (gate, count) => expect.poll(() => waiting(gate), { timeout: 5000 }).toBe(count);
export const idsOf = ({ teams }) => teams.map((team) => team.map(({ id }) => id).sort());
