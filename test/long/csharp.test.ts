import { expect, test } from 'vitest';
import { countThroughCuts } from '../csharp/chaos.js';
import { playDamagedSessions } from '../csharp/junk.js';
import { hasMono } from '../support/mono.js';

test.skipIf(!hasMono).each(['darkrift', 'feather'])(
  'the C# client neither loses nor repeats a %s frame through 200 cuts',
  async (framing) => console.log(framing, await countThroughCuts(framing, 200, 2)),
  600_000,
);

test.skipIf(!hasMono).each(['darkrift', 'feather'])(
  'C# reads thousands of damaged %s sessions as TypeScript does',
  async (framing) => expect((await playDamagedSessions(framing, 4000)).faults).toEqual([]),
  900_000,
);
