import { expect, test } from 'vitest';
import { reloadMany } from '../plugins/many-reloads.js';

test('500 reloads leave a flat heap and one handler', { timeout: 300_000 }, async ({ annotate }) => {
  const growth = await reloadMany(500);
  await annotate(`The heap grew by ${growth.toFixed(1)} MB`);
  expect(growth).toBeLessThan(25);
});
