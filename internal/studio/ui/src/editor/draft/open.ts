import { api, data, etagOf, fileBody, fileText, ofBot } from "../../api";
import { Backup } from "./backup";
import { Draft, type Remote } from "./Draft";

/** Drafts outlive the Build tab, so that they go on saving and keep their history. */
const drafts = new Map<string, Draft>();

/** A bot's file, and its tests. */
const sheets = { draft: "/bots/{id}/draft", tests: "/bots/{id}/draft/tests" } as const;
type Sheet = keyof typeof sheets;

const keyOf = (owner: string, id: string, sheet: string) => `chatomata/${sheet}/${owner}/${id}/`;

addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some(({ state }) => state.status !== "saved" && !state.backedUp)) event.preventDefault();
});

function remoteOf(id: string, sheet: Sheet): Remote {
  return {
    async load() {
      const answer = await api.GET(sheets[sheet], { ...ofBot(id), parseAs: "arrayBuffer", cache: "no-store" });
      return {
        text: fileText(answer.data ?? new ArrayBuffer(0)),
        etag: etagOf(answer),
      };
    },
    async save(text, etag) {
      const params = { path: { id }, header: { "If-Match": etag } };
      return (await data(api.PUT(sheets[sheet], { params, ...fileBody(text) }))).etag;
    },
  };
}

export async function openDraft(owner: string, id: string, sheet: Sheet = "draft"): Promise<Draft> {
  const key = keyOf(owner, id, sheet);
  if (drafts.has(key)) {
    await drafts.get(key)!.refresh();
  } else {
    const remote = remoteOf(id, sheet);
    const stored = await remote.load();
    if (!drafts.has(key)) drafts.set(key, new Draft(stored, remote, new Backup(() => localStorage, key)));
  }
  return drafts.get(key)!;
}

/** Saves a bot's pending edits, and reports whether the gateway now has them all. */
export async function settleDraft(owner: string, id: string): Promise<boolean> {
  const open = Object.keys(sheets).flatMap((sheet) => drafts.get(keyOf(owner, id, sheet)) ?? []);
  await Promise.all(open.map((draft) => draft.flush()));
  return open.every((draft) => draft.state.status === "saved");
}
