import { fileURLToPath } from 'node:url';

/** Annotated builders that show every form. They make 6 packets and 9 signatures. */
export const SAMPLE = fileURLToPath(new URL('fixtures', import.meta.url));

/** Frames of the sample, each with its packet, variant and fields. */
// prettier-ignore
export const FRAMES = [
  ['07100a0000000000', 'Welcome', undefined, []],
  ['03110000', 'Ping', undefined, []],
  ['0e200102e2be0400fdffd0a1b0d700', 'Pet View', undefined,
    [['Slot', 2], ['Kind', 311010], ['Mood (-5, +5)', -3], ['Name', '小白']]],
  ['10200900000030c807001e31c807000500', 'Buff(s)', undefined,
    [['Entity', 9], ['Buff', 510000], ['Seconds', 30], ['Buff', 510001], ['Seconds', 5]]],
  ['06200100000000', 'Buff(s)', undefined, [['Entity', 1]]],
  ['0c30020700000064fe11000000', 'Banner', 'Rank', [['FormatID', 7], ['Rank', 4606]]],
  ['153002080000007304000000c7e0d4c664fe11000000', 'Banner', 'Guild and Rank',
    [['FormatID', 8], ['Guild', '青云'], ['Rank', 4606]]],
  ['04401a0000', 'Quest', 'Clear', []],
  ['09401a0a2c010c680000', 'Quest', 'Done', [['Quest', 300], ['Lv. Req.', 12], ['Map', 104]]],
];
export const [WELCOME, PING, PET, BUFFS, , , BANNER] = FRAMES.map(([hex]) => hex);
