import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';

/** Runs the example's server, as `npm run checkout` does. */
export async function startCheckout(folder: string, port = '0') {
  const server = spawn(process.execPath, ['docs/examples/checkout/server.js'], {
    env: { ...process.env, PORT: port, DATA_DIR: folder },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  const [line] = await once(createInterface(server.stdout), 'line');
  return {
    url: line.match(/http\S+/)[0] as string,
    async stop() {
      server.kill('SIGINT');
      await exited;
    },
  };
}

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
export const press = (page: Page, name: string) => button(page, name).click();
export const amountOf = (page: Page) => page.getByLabel('Amount');
export const referenceOf = (page: Page) => page.getByLabel('Reference').inputValue();
export const texts = (page: Page, selector: string) => page.locator(selector).allTextContents();
export const soon = <T>(read: () => T) => expect.poll(read, { timeout: 40_000 });
export const shown = (page: Page, selector: string) => soon(() => texts(page, selector));
export const status = (page: Page) => soon(() => page.locator('#status').textContent());

export const focused = (page: Page) =>
  soon(() =>
    page.evaluate(() => {
      const { id, name, textContent } = document.activeElement;
      return id || name || textContent;
    }),
  );

export async function pay(page: Page, amount?: string) {
  if (amount !== undefined) await amountOf(page).fill(amount);
  await press(page, 'Pay');
}

/** What the server has of an order, whatever the page says. */
export async function recordsOf(page: Page, reference?: string) {
  const { origin } = new URL(page.url());
  const order = reference ?? (await referenceOf(page));
  const read = async (path) =>
    (await fetch(origin + path, { headers: { authorization: 'Bearer shopper' } })).json();
  const [{ data }, { requests }] = [
    await read(`/v1/payments?reference=${order}`),
    await read(`/ledger/${order}`),
  ];
  return { charges: data.map(({ amount }) => amount), requests };
}

export const chargesOf = async (page: Page, reference?: string) => (await recordsOf(page, reference)).charges;
