import { Pencil, Plus, Trash2, Users } from "lucide-react";
import { useState } from "react";
import { api, ofBot, type Schemas } from "../../api";
import { useBot } from "../../app/context";
import { Badge, Dialog, Empty, Field, Input, Page, Table, TextArea } from "../../design";
import { Confirm, Opens } from "../parts/dialogs";
import { entriesChange, useFields } from "../parts/forms";
import { peopleHint } from "../run/people";

function useGroupChange() {
  const { bot, reload } = useBot();
  return (name: string, change: Schemas["ListChange"]) =>
    api.PATCH("/bots/{id}/testers", { ...ofBot(bot.id), body: { [name]: change } }).then(reload);
}

export function Testers() {
  const { testers, trial } = useBot().bot;
  const changeGroup = useGroupChange();
  const groups = Object.entries(testers);
  return (
    <Page
      title="Testers"
      description="Release a version to a group first. Everybody else keeps the live one."
      actions={
        <Opens kind="primary" icon={Plus} label="New group">
          {(close) => <Group onClose={close} />}
        </Opens>
      }
    >
      {groups.length === 0 ? (
        <Empty icon={Users} title="No groups yet">
          Name a few people who should get each version before the rest.
        </Empty>
      ) : (
        <Table
          label="Groups"
          rows={groups}
          rowKey={([name]) => name}
          columns={[
            {
              title: "Group",
              cell: ([name]) => (
                <div className="row wrap">
                  <strong>{name}</strong>
                  {trial?.groups.includes(name) && <Badge tone="accent">Has version {trial.version}</Badge>}
                </div>
              ),
            },
            { title: "People", cell: ([, people]) => <code>{people.join(", ")}</code> },
            {
              title: "",
              end: true,
              cell: ([name, people]) => (
                <div className="row-actions">
                  <Opens bare icon={Pencil} label="Edit">
                    {(close) => <Group name={name} people={people} onClose={close} />}
                  </Opens>
                  <Confirm
                    bare
                    icon={Trash2}
                    label="Delete"
                    question={`Delete the group ${name}?`}
                    run={() => changeGroup(name, [])}
                  >
                    Its people get what everybody gets.
                  </Confirm>
                </div>
              ),
            },
          ]}
        />
      )}
    </Page>
  );
}

function Group({ name, people = [], onClose }: { name?: string; people?: string[]; onClose: () => void }) {
  const { testers } = useBot().bot;
  const changeGroup = useGroupChange();
  const [from] = useState(people.join("\n"));
  const { values, bind } = useFields({ name: name ?? "", people: from });
  async function run() {
    const wanted = name ?? values.name.trim();
    if (!name && Object.hasOwn(testers, wanted)) throw new Error(`There is already a group named ${wanted}.`);
    await changeGroup(wanted, entriesChange(from, values.people) ?? {});
  }
  return (
    <Dialog title={name ? `Edit ${name}` : "New group"} onClose={onClose} submit={{ label: "Save", run }}>
      {!name && (
        <Field label="Name">
          <Input required {...bind("name")} />
        </Field>
      )}
      <Field label="People" hint={peopleHint}>
        <TextArea className="mono" {...bind("people")} />
      </Field>
    </Dialog>
  );
}
