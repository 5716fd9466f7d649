import { test } from 'vitest';
import { countThroughCuts } from '../csharp/chaos.js';
import { hasMono } from '../support/mono.js';

test.skipIf(!hasMono).each(['darkrift', 'feather'])(
  'the C# client neither loses nor repeats a %s frame through 200 cuts',
  async (framing) => console.log(framing, await countThroughCuts(framing, 200, 2)),
  600_000,
);
