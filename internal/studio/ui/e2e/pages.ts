// What the tests of the pages share.
import { join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { call, expect, screenshot } from "./harness";

export const markup = `<img src=x onerror="throw new Error('ran')">`;

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

export const field = (within: Page | Locator, name: string) => within.getByLabel(name, { exact: true });
export const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const row = (page: Page, hasText: string) => page.getByRole("row").filter({ hasText });
export const see = (within: Page | Locator, text: string | RegExp) => within.getByText(text).first().waitFor();

/** Fills the open dialog, presses its button, and waits until it has closed. */
export async function submit(page: Page, name: string, fields: Record<string, string> = {}) {
  const dialog = (await page.getByRole("dialog").elementHandle())!;
  for (const [label, value] of Object.entries(fields))
    await page.getByRole("dialog").getByLabel(label).first().fill(value);
  await button(page.getByRole("dialog"), name).click();
  await dialog.waitForElementState("hidden");
}

/** Checks that a page fits a phone, and takes its pictures. */
export async function look(page: Page, name: string) {
  await page.getByRole("status", { name: "Loading" }).first().waitFor({ state: "detached" });
  await screenshot(page, name);
  const desk = page.viewportSize()!;
  await page.setViewportSize({ width: 375, height: 740 });
  const overflowing = await page.evaluate(() =>
    [...document.querySelectorAll("html, main, dialog")]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => box.tagName),
  );
  if (process.env.STUDIO_SCREENSHOTS)
    await page.screenshot({ path: join(process.env.STUDIO_SCREENSHOTS, `${name}-phone.png`) });
  expect.soft(overflowing, `${name} at a phone's width`).toEqual([]);
  await page.setViewportSize(desk);
}

export const read = async (path: string) => (await call("GET", path)).json();
export const draftOf = async (id: string) => (await call("GET", `/bots/${id}/draft`)).text();

export async function saveDraft(id: string, file: unknown, sheet = "draft") {
  await call("PUT", `/bots/${id}/${sheet}`, file, {
    "If-Match": (await call("GET", `/bots/${id}/${sheet}`)).headers.get("ETag")!,
  });
}

export async function release(id: string, file: unknown) {
  const { version } = await (await call("PUT", `/bots/${id}`, file)).json();
  await call("POST", `/bots/${id}/release`, { version });
}

/** Sends a message or another event as a person, and returns the bot's text. */
export async function chat(id: string, user: string, event: string | object): Promise<string> {
  const turn = await (
    await call("POST", `/bots/${id}/chat`, {
      user,
      name: user,
      ...(typeof event === "string" ? { text: event } : event),
    })
  ).json();
  return turn.messages.map((message: { text: string }) => message.text).join("\n");
}

/** A bot that says one thing to everything, and has a state that nothing reaches by itself. */
export function greeter(text: string) {
  const home = {
    render: { text, buttons: [{ content: "Opening hours", on_click: "hours" }] },
    transitions: { CHAT: "home", hours: "hours" },
  };
  return JSON.stringify(
    {
      profile: { name: "Front desk" },
      initial: "home",
      states: { home, hours: { render: { text: "Nine to five." } } },
    },
    null,
    2,
  );
}
