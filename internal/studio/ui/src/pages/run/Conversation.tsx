import { ArrowLeft, FlaskConical, Headset } from "lucide-react";
import { useCallback, useRef, useState } from "react";
import { Link } from "wouter";
import { api, data, ofBot, type Schemas } from "../../api";
import { botHref, useBot, useSession } from "../../app/context";
import {
  Button,
  Card,
  Dialog,
  Field,
  Input,
  Loaded,
  Notice,
  Page,
  TextArea,
  toast,
  useAction,
  useLoad,
} from "../../design";
import { download } from "../../editor/download";
import { Confirm, Opens } from "../parts/dialogs";
import { settle } from "../parts/draft";
import { Form } from "../parts/forms";
import { usePaging, usePolling } from "../parts/loading";
import { Copyable, When } from "../parts/values";
import { nameOf } from "./people";
import { Transcript } from "./Transcript";

type Path = { id: string; conversation: string };

export function Conversation({ conversation }: { conversation: string }) {
  const { id } = useBot().bot;
  const standing = usePolling(
    useLoad(
      useCallback(
        () => data(api.GET("/bots/{id}/conversations/{conversation}", { params: { path: { id, conversation } } })),
        [id, conversation],
      ),
    ),
  );
  const turns = usePolling(
    usePaging(
      useCallback(
        async (cursor?: number) => {
          const page = await data(
            api.GET("/bots/{id}/conversations/{conversation}/turns", {
              params: { path: { id, conversation }, query: { cursor } },
            }),
          );
          return [page.turns, page.cursor];
        },
        [id, conversation],
      ),
    ),
  );
  // What a human does is queued, so it shows a moment later.
  const soon = () => setTimeout(() => [standing, turns].forEach(({ reload }) => reload()), 300);
  const path = { id, conversation };
  return (
    <Page
      title={standing.data ? nameOf(standing.data.user) : "Conversation"}
      description={
        <Link href="/conversations" className="row">
          <ArrowLeft />
          All conversations
        </Link>
      }
      actions={
        <div className="row wrap">
          <Link className="button" href={botHref(id, `ship/replay?${new URLSearchParams({ conversation })}`)}>
            Replay
          </Link>
          <Opens icon={FlaskConical} label="Save as a test">
            {(close) => <SaveTest path={path} onClose={close} />}
          </Opens>
        </div>
      }
    >
      {standing.stale && <Notice tone="warning">This may be out of date: the last refresh failed.</Notice>}
      <Loaded from={standing}>
        {(found) => (
          <div className="conversation">
            <div className="card stack">
              <Transcript turns={turns} />
              <HandOff path={path} handoff={found.handoff} onQueued={soon} />
            </div>
            <About of={found} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function HandOff({
  path,
  handoff,
  onQueued,
}: {
  path: Path;
  handoff: Schemas["Conversation"]["handoff"];
  onQueued: () => void;
}) {
  const params = { path };
  const [text, setText] = useState("");
  // Sending the same text again after a failure must not reach the person twice.
  const attempt = useRef<{ text: string; key: string }>(undefined);
  const takeOver = useAction(() =>
    api.PUT("/bots/{id}/conversations/{conversation}/handoff", { params, body: {} }).then(onQueued),
  );
  const handBack = useAction(() =>
    api.DELETE("/bots/{id}/conversations/{conversation}/handoff", { params }).then(onQueued),
  );
  async function send() {
    if (attempt.current?.text !== text) attempt.current = { text, key: newKey() };
    await api.POST("/bots/{id}/conversations/{conversation}/replies", {
      params: { path, header: { "Idempotency-Key": attempt.current.key } },
      body: { text },
    });
    attempt.current = undefined;
    setText((now) => now.replace(text, "")); // more may have been typed meanwhile
    onQueued();
  }
  if (!handoff)
    return (
      <div className="row wrap divided">
        <Button icon={Headset} busy={takeOver.busy} onClick={takeOver.run}>
          Take over
        </Button>
        <span className="muted">The bot pauses for this person, who is told so.</span>
      </div>
    );
  return (
    <Form
      submit="Send"
      run={send}
      disabled={!text.trim()}
      actions={
        <Button busy={handBack.busy} onClick={handBack.run}>
          Hand back
        </Button>
      }
    >
      <Notice tone="warning">
        The bot is paused{handoff.reason && `: ${handoff.reason}`}. If nobody replies, it resumes{" "}
        <When at={handoff.until} />.
      </Notice>
      <TextArea
        aria-label="Reply"
        placeholder="Write a reply. Ctrl+Enter sends it."
        dir="auto"
        value={text}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) =>
          event.key === "Enter" &&
          (event.ctrlKey || event.metaKey) &&
          text.trim() &&
          event.currentTarget.form?.requestSubmit()
        }
      />
    </Form>
  );
}

function About({ of }: { of: Schemas["Conversation"] & { context: unknown } }) {
  const { bot, reload } = useBot();
  const person = `${of.channel}:${of.user.id}`;
  const blocked = bot.policy.block.includes(person);
  async function toggle() {
    const block = blocked ? { remove: [person] } : { add: [person] };
    await api.PATCH("/bots/{id}/policy", { ...ofBot(bot.id), body: { block } });
    reload();
  }
  return (
    <Card
      title="Now"
      description={
        <>
          In <code>{of.state || "no state"}</code>
          {!!of.version && `, on version ${of.version}`}
        </>
      }
    >
      <Copyable label="Person's id" text={person} />
      <details>
        <summary>Context</summary>
        <pre className="value">{JSON.stringify(of.context, null, 2)}</pre>
      </details>
      <div>
        <Confirm
          small
          label={blocked ? "Unblock" : "Block"}
          question={`${blocked ? "Unblock" : "Block"} ${nameOf(of.user)}?`}
          run={toggle}
        >
          {blocked
            ? "They go on from where they were."
            : "They are told that they cannot use the bot. Their state is kept."}
        </Confirm>
      </div>
    </Card>
  );
}

function SaveTest({ path, onClose }: { path: Path; onClose: () => void }) {
  const { owner } = useSession();
  const { bot, reload } = useBot();
  const [name, setName] = useState("");
  const write = (save: boolean) =>
    data(
      api.POST("/bots/{id}/conversations/{conversation}/test", { params: { path }, body: { name: name.trim(), save } }),
    );
  const fetchFile = useAction(async () => download(`${bot.id}.test.json`, (await write(false)).tests));
  async function add() {
    await settle(owner, bot.id);
    await write(true);
    reload();
    toast("Added to the draft's tests.");
  }
  return (
    <Dialog
      title="Save as a test"
      onClose={onClose}
      submit={{ label: "Add to the tests", disabled: bot.origin === "file", run: add }}
      actions={
        <Button busy={fetchFile.busy} onClick={fetchFile.run}>
          Download
        </Button>
      }
    >
      <Field
        label="Name"
        hint="The test keeps what this person wrote, even after their records expire or they send /forget."
      >
        <Input value={name} onChange={(event) => setName(event.target.value)} />
      </Field>
    </Dialog>
  );
}
