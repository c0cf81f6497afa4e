import { api, ofBot } from "../../api";
import { useBot, useSession } from "../../app/context";
import { Button, Card, Checkbox, Dialog, Field, Input, Notice, Page, useAction } from "../../design";
import { difference, listChange } from "../parts/changes";
import { Opens } from "../parts/dialogs";
import { Form, toggled, useFields } from "../parts/forms";
import { useSettings } from "../parts/settings";
import { BudgetFields } from "../setup/BudgetFields";

export function Manage() {
  const { operator } = useSession();
  const { bot, reload } = useBot();
  const { values, bind } = useFields({ reason: "", id: "" });
  const resume = useAction(() => api.POST("/bots/{id}/resume", ofBot(bot.id)).then(reload));
  const suspend = () =>
    api.POST("/bots/{id}/suspend", { ...ofBot(bot.id), body: { reason: values.reason } }).then(reload);
  async function remove() {
    await api.DELETE("/bots/{id}", ofBot(bot.id));
    location.assign("/studio/"); // a new page, which holds none of the bot's drafts
  }
  const { suspension } = bot;
  return (
    <Page title="Manage">
      <Card
        title="Suspension"
        description="A suspended bot answers nobody, and keeps all its data."
        actions={
          suspension ? (
            <Button
              kind="primary"
              busy={resume.busy}
              disabled={suspension.by_operator && !operator}
              onClick={resume.run}
            >
              Resume
            </Button>
          ) : (
            <Opens label="Suspend">
              {(close) => (
                <Dialog
                  title={`Suspend ${bot.id}?`}
                  onClose={close}
                  submit={{ label: "Suspend", danger: true, run: suspend }}
                >
                  <Field label="Reason" hint="For the owner and the operator.">
                    <Input {...bind("reason")} />
                  </Field>
                </Dialog>
              )}
            </Opens>
          )
        }
      >
        {suspension && (
          <Notice tone="warning">
            Suspended by {suspension.by_operator ? "the operator, who alone can resume it" : "its owner"}.{" "}
            {suspension.reason}
          </Notice>
        )}
      </Card>
      {operator && bot.origin !== "file" && <Oversight />}
      <Card
        title="Deletion"
        description="Erases the bot with its versions, conversations, documents, tables and secrets."
        actions={
          <Opens kind="danger" label="Delete the bot">
            {(close) => (
              <Dialog
                title={`Delete ${bot.id}?`}
                onClose={close}
                submit={{ label: "Delete for good", danger: true, disabled: values.id.trim() !== bot.id, run: remove }}
              >
                <Field
                  label={`Type ${bot.id} to confirm`}
                  hint="This cannot be undone. Export any version that you want to keep."
                >
                  <Input {...bind("id")} />
                </Field>
              </Dialog>
            )}
          </Opens>
        }
      />
    </Page>
  );
}

const reviewKinds = [
  ["bot", "Review every version"],
  ["knowledge", "Review versions that use knowledge bases"],
  ["tools", "Review versions that use tools"],
] as const;

function Oversight() {
  const { id } = useBot().bot;
  const { values, change, save } = useSettings(
    ({ review, allowance }) => ({ review, allowance }),
    // What is not sent goes on following the gateway's settings.
    (from, to) =>
      api.PATCH("/bots/{id}/oversight", {
        ...ofBot(id),
        body: { review: listChange(from.review, to.review), allowance: difference(from.allowance, to.allowance) },
      }),
  );
  const { review, allowance } = values;
  return (
    <Card title="Oversight" description="Only the operator sees this.">
      <Form submit="Save" run={save}>
        {reviewKinds.map(([kind, label]) => (
          <Checkbox
            key={kind}
            label={label}
            checked={review.includes(kind)}
            onChange={() => change({ review: toggled(review, kind) })}
          />
        ))}
        {allowance && (
          <>
            <h3 className="divided">The most that it may spend of your key in a day</h3>
            <BudgetFields value={allowance} onChange={(allowance) => change({ allowance })} />
          </>
        )}
      </Form>
    </Card>
  );
}
