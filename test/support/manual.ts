import { readFileSync } from 'node:fs';

/** The text of these pages of docs/, such as `guides/rooms`, one after another. */
export const manual = (...pages) =>
  pages.map((page) => readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8')).join('\n');
