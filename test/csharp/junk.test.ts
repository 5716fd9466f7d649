import { expect, test } from 'vitest';
import { hasMono } from '../support/mono.js';
import { playDamagedSessions } from './junk.ts';

test.skipIf(!hasMono).each(['darkrift', 'feather'])(
  'C# reads a damaged %s session as TypeScript does',
  async (framing) => {
    const { faults, reasons } = await playDamagedSessions(framing, 30);
    expect(faults).toEqual([]);
    expect(Object.keys(reasons)).toEqual(expect.arrayContaining(['dropped', 'protocol']));
  },
);
