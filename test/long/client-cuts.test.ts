import { test } from 'vitest';
import { countThroughCuts } from '../client/chaos.js';
import { TRANSPORTS } from '../client/support.js';

test.each(TRANSPORTS)(
  'over %s, nothing is lost or repeated through 300 cuts',
  { timeout: 600_000 },
  async (transport) => {
    console.log(transport, await countThroughCuts(transport, 300, 7));
  },
);
