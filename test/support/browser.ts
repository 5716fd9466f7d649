import { type Browser, chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { findProgram } from './programs.js';

const executablePath = ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean);

/** For `describe.skipIf(!hasBrowser)`. */
export const hasBrowser = executablePath !== undefined;

/**
 * Call once at the top of a test file. It gives a function that opens a URL in a fresh profile of one shared Chromium,
 * with Playwright's context options. An uncaught error on the page, or a breach of its security policy, fails the test.
 */
export function useBrowser() {
  let launched: Promise<Browser> | undefined;
  afterAll(async () => (await launched)?.close());

  return async function open(url, options = {}) {
    launched ??= chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
    const context = await (await launched).newContext({ viewport: { width: 1280, height: 800 }, ...options });
    const page = await context.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) errors.push(message.text());
    });
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}
