import { ArchiveRestore, Download, GitCompare, Layers, Trash2 } from "lucide-react";
import { api, type Schemas } from "../../api";
import { useBot, useSession } from "../../app/context";
import { Badge, Button, Dialog, Empty, Field, Table, toast, useAction } from "../../design";
import { Verdict } from "../operator/Reviews";
import { Confirm, Opens } from "../parts/dialogs";
import { Diff } from "../parts/Diff";
import { settle } from "../parts/draft";
import { useFields } from "../parts/forms";
import { size, When } from "../parts/values";
import { CandidateSelect } from "./candidates";
import { ReleaseDialog } from "./ReleaseDialog";

type Version = Schemas["Version"];

const statuses = {
  stored: ["Saved", "neutral"],
  testing: ["Testing", "accent"],
  live: ["Live", "good"],
  replaced: ["Replaced", "neutral"],
  rolled_back: ["Rolled back", "warning"],
} as const;
const verdicts = {
  pending: ["In review", "warning"],
  approved: ["Approved", "good"],
  rejected: ["Rejected", "danger"],
} as const;

interface Props {
  versions: Version[];
  /** Those of the draft's file and tests, as the page read them. */
  draftETags?: string[];
  onChange: () => void;
}

export function Versions(props: Props) {
  if (props.versions.length === 0)
    return (
      <Empty icon={Layers} title="No versions yet">
        Each release keeps a version that never changes, to compare with or go back to.
      </Empty>
    );
  return (
    <Table
      label="Versions"
      rows={props.versions}
      rowKey={(one) => one.version}
      columns={[
        {
          title: "Version",
          cell: (one) => (
            <>
              <strong className="nowrap">Version {one.version}</strong>
              <p className="muted" dir="auto">
                {one.note}
              </p>
            </>
          ),
        },
        { title: "Status", cell: (one) => <Status of={one} /> },
        { title: "Saved", cell: (one) => <When at={one.created} /> },
        { title: "", end: true, cell: (one) => <Actions {...props} of={one} /> },
      ]}
    />
  );
}

function Status({ of: { status, review } }: { of: Version }) {
  return (
    <>
      <div className="row wrap">
        <Badge tone={statuses[status][1]}>{statuses[status][0]}</Badge>
        {review && <Badge tone={verdicts[review.status][1]}>{verdicts[review.status][0]}</Badge>}
      </div>
      {review?.note && (
        <p className="muted small" dir="auto">
          {review.note}
        </p>
      )}
    </>
  );
}

function Actions({ of, versions, draftETags, onChange }: Props & { of: Version }) {
  const { owner, operator } = useSession();
  const { id, draft } = useBot().bot;
  const { version, status, review } = of;
  const path = { id, version: `${version}` };
  const address = `/api/v1/bots/${encodeURIComponent(id)}/versions/${version}`;
  const earlier = versions.find((other) => other.version < version)?.version;
  const ask = useAction(() =>
    api.POST("/bots/{id}/versions/{version}/review", { params: { path }, body: { status: "pending" } }).then(onChange),
  );
  async function restore() {
    await settle(owner, id);
    await api
      .POST("/bots/{id}/versions/{version}/restore", {
        params: { path, header: { "If-Match": draftETags?.join(", ") } },
      })
      .finally(onChange);
    toast(`The draft is now version ${version}.`);
  }
  return (
    <div className="row-actions">
      {operator && review?.status === "pending" && (
        <Opens small label="Review">
          {(close) => <Verdict id={id} version={version} onGiven={onChange} onClose={close} />}
        </Opens>
      )}
      {!operator && of.needs_review && (!review || review.status === "rejected") && (
        <Button small busy={ask.busy} onClick={ask.run}>
          Ask for review
        </Button>
      )}
      {status !== "live" && (
        <Opens small label="Release">
          {(close) => <ReleaseDialog version={version} onChange={onChange} onClose={close} />}
        </Opens>
      )}
      <Opens bare icon={GitCompare} label="See changes">
        {(close) => (
          <Changes versions={versions} from={earlier ?? version} to={earlier ? version : "draft"} onClose={close} />
        )}
      </Opens>
      <Opens bare icon={Download} label="Export">
        {(close) => (
          <Dialog title={`Export version ${version}`} onClose={close}>
            <a className="choice" href={address} download={`${id}.json`}>
              <strong>The file</strong>
              <p className="muted">As it was saved, {size(of.bytes)}.</p>
            </a>
            <a className="choice" href={`${address}/archive`} download>
              <strong>A zip archive</strong>
              <p className="muted">With its tests and sub-automata, ready for the commands.</p>
            </a>
          </Dialog>
        )}
      </Opens>
      <Confirm bare icon={ArchiveRestore} label="Restore" question={`Make version ${version} the draft?`} run={restore}>
        {draft && "The draft has changes that are in no version, and they will be lost. "}Its tests are restored too.
        What people get does not change.
      </Confirm>
      <Confirm
        bare
        icon={Trash2}
        label="Delete"
        disabled={status === "live" || status === "testing"}
        question={`Delete version ${version}?`}
        run={() => api.DELETE("/bots/{id}/versions/{version}", { params: { path } }).then(onChange)}
      >
        You can no longer restore it, or roll back to it.
      </Confirm>
    </div>
  );
}

export function Changes({
  versions,
  from,
  to,
  onClose,
}: {
  versions?: Version[];
  from: number;
  to: number | "draft";
  onClose: () => void;
}) {
  const { values, bind } = useFields({ from: `${from}`, to: `${to}` });
  return (
    <Dialog wide title="Changes" onClose={onClose}>
      <div className="columns">
        <Field label="From">
          <CandidateSelect versions={versions} {...bind("from")} />
        </Field>
        <Field label="To">
          <CandidateSelect versions={versions} {...bind("to")} />
        </Field>
      </div>
      <Diff bot={useBot().bot.id} {...values} />
    </Dialog>
  );
}
