import { expect } from 'vitest';

export const choose = (page, files) =>
  page.setInputFiles(
    '#files',
    Object.entries(files).map(([name, content]) => ({ name, mimeType: '', buffer: Buffer.from(content) })),
  );
export const texts = async (page, selector) =>
  (await page.locator(`${selector}:visible`).allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
export const shown = (page, selector) => expect.poll(() => texts(page, selector));
