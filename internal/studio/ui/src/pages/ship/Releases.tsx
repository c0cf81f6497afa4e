import { Rocket, Undo2 } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { api, ofBot, type Schemas } from "../../api";
import { botHref, useBot } from "../../app/context";
import { Card, Dialog, Field, Input, Loaded, Notice, Page, toast } from "../../design";
import { plural } from "../../editor/words";
import { Confirm, Opens } from "../parts/dialogs";
import { Diagnostics, useDraftCheck } from "../parts/draft";
import { useFields } from "../parts/forms";
import { useOfBot } from "../parts/loading";
import { listVersions } from "./candidates";
import { commitDraft, ReleaseDialog } from "./ReleaseDialog";
import { Changes, Versions } from "./Versions";

export function Releases() {
  const { bot, reload: reloadBot } = useBot();
  const versions = useOfBot(listVersions);
  const check = useDraftCheck();
  // The check has saved any last edit, which the bot's record may not show yet.
  useEffect(() => {
    if (check.data) reloadBot();
  }, [check.data, reloadBot]);
  function reload() {
    reloadBot();
    versions.reload();
    check.reload();
  }
  if (bot.origin === "file")
    return (
      <Page title="Releases">
        <Notice>
          This bot is served from a file, and saving that file releases it. For versions and testers, import the file as
          a new bot.
        </Notice>
      </Page>
    );
  return (
    <Page title="Releases" description="People keep their context through every release and rollback.">
      {bot.suspension && (
        <Notice tone="warning">
          The bot is suspended, and answers nobody. <Link href="/manage">Manage it</Link>
        </Notice>
      )}
      <div className="columns">
        <Loaded from={check}>
          {(found) => <DraftCard check={found} versions={versions.data} onChange={reload} />}
        </Loaded>
        <Serving onChange={reload} />
      </div>
      <Loaded from={versions}>
        {(all) => (
          <Versions
            versions={all}
            draftETags={check.data && [check.data.etag, check.data.testsETag]}
            onChange={reload}
          />
        )}
      </Loaded>
    </Page>
  );
}

interface DraftProps {
  check: NonNullable<ReturnType<typeof useDraftCheck>["data"]>;
  versions?: Schemas["Version"][];
  onChange: () => void;
}

function DraftCard({ check, versions, onChange }: DraftProps) {
  const { bot } = useBot();
  const { values, bind, change } = useFields({ note: "" });
  const errors = check.diagnostics.filter((one) => one.severity === "error");
  const isNew = bot.draft || bot.latest === 0;
  const blocked = !check.ok || !check.settled;
  const build = <Link href={botHref(bot.id)}>Open it in Build</Link>;
  async function store() {
    toast(`Saved as version ${await commitDraft(bot.id, check.etag, values.note).finally(onChange)}.`);
    change({ note: "" });
  }
  return (
    <Card
      title="Draft"
      description={
        bot.latest === 0
          ? "It has not been saved as a version."
          : isNew
            ? `It has changed since version ${bot.latest}.`
            : `It is the same as version ${bot.latest}.`
      }
    >
      {!check.settled && (
        <Notice tone="danger">It has edits that are not saved, so it cannot be released. {build}</Notice>
      )}
      {errors.length > 0 && (
        <>
          <Notice tone="danger">
            It has {plural(errors.length, "error")}, so it cannot be released. {build}
          </Notice>
          <Diagnostics of={errors} />
        </>
      )}
      {check.ok && check.diagnostics.length > 0 && (
        <details>
          <summary>{plural(check.diagnostics.length, "warning")}</summary>
          <Diagnostics of={check.diagnostics} />
        </details>
      )}
      <div className="row wrap card-foot">
        <Opens
          kind="primary"
          icon={Rocket}
          label="Release the draft"
          disabled={blocked || (!isNew && bot.latest === bot.live)}
        >
          {(close) => (
            <ReleaseDialog
              version={isNew ? undefined : bot.latest}
              draftETag={check.etag}
              onChange={onChange}
              onClose={close}
            />
          )}
        </Opens>
        <Opens label="Save as a version" disabled={blocked || !isNew}>
          {(close) => (
            <Dialog title="Save as a version" onClose={close} submit={{ label: "Save", run: store }}>
              <Field label="What changed" hint="Nobody gets it until you release it.">
                <Input {...bind("note")} />
              </Field>
            </Dialog>
          )}
        </Opens>
        {bot.draft && bot.latest > 0 && (
          <Opens kind="quiet" label="See changes">
            {(close) => <Changes versions={versions} from={bot.live || bot.latest} to="draft" onClose={close} />}
          </Opens>
        )}
      </div>
    </Card>
  );
}

function Serving({ onChange }: { onChange: () => void }) {
  const { id, live, trial, releases, origin } = useBot().bot;
  const before = releases.findLast((version) => version !== live);
  async function withdraw(from: number) {
    await api.POST("/bots/{id}/rollback", { ...ofBot(id), body: { from } }).finally(onChange);
    toast(`Version ${from} is withdrawn.`);
  }
  return (
    <Card
      title="Serving"
      description={
        live
          ? `Everybody gets version ${live}.`
          : origin === "example"
            ? "Everybody gets the built-in example."
            : trial
              ? "Only testers can chat."
              : "Nothing is released yet."
      }
    >
      {trial && (
        <Notice tone="accent">
          Version {trial.version} is with the testers in {trial.groups.join(", ")}.
        </Notice>
      )}
      <div className="row wrap card-foot">
        {trial && (
          <Confirm
            label="End the trial"
            question={`Withdraw version ${trial.version} from testers?`}
            run={() => withdraw(trial.version)}
          >
            They get what everybody gets.
          </Confirm>
        )}
        {before !== undefined && (
          <Confirm
            icon={Undo2}
            label="Roll back"
            question={`Roll back to version ${before}?`}
            run={() => withdraw(live)}
          >
            Version {live} is withdrawn at once. Anybody in the middle of one of its forms is told that it was
            cancelled. The draft stays as it is.
          </Confirm>
        )}
        {(live > 0 || trial) && (
          <Link className="button" href={botHref(id, "setup/channels")}>
            Connect a channel
          </Link>
        )}
      </div>
    </Card>
  );
}
