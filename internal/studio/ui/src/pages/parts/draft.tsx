import { useCallback } from "react";
import { api, data, etagOf, fileBody, ofBot, type Schemas } from "../../api";
import { useBot, useSession } from "../../app/context";
import { Badge, useLoad } from "../../design";
import { openDraft, settleDraft } from "../../editor/draft/open";

/** Waits until the gateway has every edit of the draft that this browser holds. */
export async function settle(owner: string, id: string) {
  if (!(await settleDraft(owner, id)))
    throw new Error("The draft has edits that are not saved. The Build tab, or Tests, says why.");
}

/** What `check` finds in the saved draft, and the ETags of what was checked and of its tests. */
export function useDraftCheck() {
  const { owner } = useSession();
  const { id } = useBot().bot;
  return useLoad(
    useCallback(async () => {
      const settled = await settleDraft(owner, id);
      const fresh = { ...ofBot(id), parseAs: "blob", cache: "no-store" } as const;
      const [file, tests] = await Promise.all([
        api.GET("/bots/{id}/draft", fresh),
        api.GET("/bots/{id}/draft/tests", fresh),
      ]);
      const check = await data(api.POST("/bots/{id}/check", { ...ofBot(id), ...fileBody(file.data ?? "") }));
      return { ...check, settled, etag: etagOf(file), testsETag: etagOf(tests) };
    }, [owner, id]),
  );
}

/** The draft's text, and a way to edit it that the Build tab can undo. */
export function useDraftText() {
  const { owner } = useSession();
  const { bot, reload } = useBot();
  const text = useLoad(useCallback(async () => (await openDraft(owner, bot.id)).state.text, [owner, bot.id]));
  async function edit(change: (text: string) => string) {
    const draft = await openDraft(owner, bot.id);
    await settle(owner, bot.id);
    draft.edit(change(draft.state.text));
    await settle(owner, bot.id);
    text.reload();
    reload();
  }
  return { text, edit };
}

export function Diagnostics({ of }: { of: Schemas["Diagnostic"][] }) {
  return (
    <ul className="plain-list scrolls">
      {of.map(({ severity, line, message }, i) => (
        <li key={i} className="labelled">
          <Badge tone={severity === "error" ? "danger" : "warning"}>Line {line}</Badge>
          <span>{message}</span>
        </li>
      ))}
    </ul>
  );
}
