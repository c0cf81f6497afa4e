import { Link } from "wouter";
import { api, ofBot } from "../../api";
import { botHref, useBot, useSession } from "../../app/context";
import { Card, Checkbox, Field, Notice, Page, TextArea } from "../../design";
import { difference } from "../parts/changes";
import { entriesChange, Form } from "../parts/forms";
import { useSettings } from "../parts/settings";
import { Copyable, Outside } from "../parts/values";

export function Web() {
  const session = useSession();
  const { id, status, web } = useBot().bot;
  const { values, change, bind, save } = useSettings(
    ({ web }) => ({ published: web.published, listed: web.listed, sites: web.sites.join("\n") }),
    (from, to) =>
      api.PATCH("/bots/{id}/web", {
        ...ofBot(id),
        body: {
          published: difference(from.published, to.published),
          listed: difference(from.listed, to.published && to.listed),
          sites: entriesChange(from.sites, to.sites),
        },
      }),
  );
  const { published, listed } = values;
  return (
    <Page title="Web chat" description="A page where anybody with the link can chat, with no account.">
      <Card title="Publishing">
        <Form submit="Save" run={save}>
          <Checkbox
            label="Publish the chat page"
            checked={published}
            onChange={() => change({ published: !published })}
          />
          {session.directory && (
            <Checkbox
              label="List it in the public directory"
              disabled={!published}
              checked={published && listed}
              onChange={() => change({ listed: !listed })}
            />
          )}
          <Field
            label="Sites that may show it in a frame"
            hint="One a line, as in https://shop.example or https://*.shop.example."
          >
            <TextArea className="mono" {...bind("sites")} />
          </Field>
        </Form>
      </Card>
      {web.published && (
        <>
          {status === "draft" && (
            <Notice tone="warning">
              The link works once a version is released. <Link href={botHref(id, "ship")}>Release it</Link>
            </Notice>
          )}
          <Card
            title="Share link"
            description={
              !session.public_url && "The gateway has no public URL, so this may not work from other machines."
            }
            actions={
              <Outside className="button" href={web.url}>
                Open the chat
              </Outside>
            }
          >
            <Copyable label="Address" text={web.url} />
          </Card>
          <Card
            title="On your own site"
            description={
              web.sites.length > 0
                ? "Paste this into a page of one of the sites above."
                : "List your site above first, or browsers will refuse to show the frame."
            }
          >
            <Copyable label="Snippet" text={web.snippet} />
          </Card>
        </>
      )}
    </Page>
  );
}
