import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

const baseUrl = "/api/v1";

/** A refusal by the gateway. Its status is 0 if the gateway was not reached. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem?: Schemas["Problem"],
  ) {
    super(
      problem?.detail ?? (status ? `The gateway answered with status ${status}.` : "The gateway cannot be reached."),
    );
  }
}

/** Raises "expired" when the gateway no longer knows the session. */
export const sessionEvents = new EventTarget();

/** The public API. Any answer but success is thrown as an ApiError. */
export const api = createClient<paths>({ baseUrl });

api.use({
  async onResponse({ response }) {
    if (response.ok) return;
    if (response.status === 401) sessionEvents.dispatchEvent(new Event("expired"));
    throw new ApiError(response.status, await response.json().catch(() => undefined));
  },
  onError: () => new ApiError(0),
});

/** The body of an answer: `await data(api.GET("/bots"))`. */
export async function data<T>(call: Promise<{ data?: T }>): Promise<T> {
  return (await call).data as T;
}

/** The options of a call to a path whose only parameter is the bot's id. */
export function ofBot(id: string) {
  return { params: { path: { id } } };
}

/** The options that send a file byte for byte. */
export function fileBody(file: string | Blob) {
  return { body: "", bodySerializer: () => file, headers: { "Content-Type": "application/octet-stream" } };
}

/** A file's exact text. `Response.text()` and `Blob.text()` would drop a byte-order mark. */
export function fileText(bytes: ArrayBuffer): string {
  try {
    return new TextDecoder("utf-8", { ignoreBOM: true, fatal: true }).decode(bytes);
  } catch {
    throw new Error("The file is not UTF-8 text. Save it as UTF-8, and upload it again.");
  }
}

/** The ETag of an answer, which a proxy that compresses may have weakened. */
export function etagOf({ response }: { response: Response }): string {
  return response.headers.get("ETag")!.replace(/^W\//, "");
}

/** Where the browser can load a bot's `media:` handle. */
export function mediaUrl(bot: string, handle: string): string {
  return `${baseUrl}/bots/${encodeURIComponent(bot)}/media/${encodeURIComponent(handle)}`;
}
