import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { requireProgram } from './programs.js';

let browser: Awaited<ReturnType<typeof chromium.launch>>;
afterAll(() => browser?.close());

/** Opens a page with its own cookies. A script error or a content security policy violation fails the test. */
export async function openPage(context, options = {}) {
  browser ??= await chromium.launch({ executablePath: requireProgram(context, 'chromium') });
  const page = await browser.newPage(options);
  page.setDefaultTimeout(10_000);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  return {
    page,
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    follow: (name) => page.getByRole('link', { name }).first().click(),
    sees: (text) => page.getByText(text).first().waitFor(),
  };
}

export async function expectAccessible(page) {
  await page.evaluate(`globalThis.axe || (() => { ${axe.source} })()`);
  for (const [colorScheme, width] of [
    ['dark', 375],
    ['light', 1280],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await page.evaluate('axe.run()');
    const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
    expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
  }
}
