import { ArrowRight, Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, FoldButton, IconButton, Select } from "../../design";
import { useEditing } from "../context";
import { Fields, UpButton } from "../forms/Form";
import { NameInput } from "../forms/inputs";
import { definition } from "../forms/schema";
import { initialOf, targetsFrom, type Case, type State } from "../model/outline";
import { freshName } from "../model/states";
import { buttonsOf, expandCase, removeCase, retarget } from "../model/transitions";
import { append, renameKey, set } from "../text/edit";
import { get, keys } from "../text/tree";

export function Transitions({ state }: { state: State }) {
  const { change } = useEditing();
  const events = keys(get(state.node, "transitions"));
  const wanted = [...buttonsOf(state).map((button) => button.event), state.isAutomata ? "home" : "CHAT"];
  const event = wanted.find((one) => one && !events.includes(one)) ?? freshName("event", events);
  const add = () =>
    change((text) =>
      set(text, [...state.path, "transitions", event], state.parent ? state.key : (initialOf(state)?.key ?? "")),
    );
  return (
    <div className="stack entries">
      {state.cases.map((one, i) => (
        <CaseForm key={i} one={one} />
      ))}
      <Button small kind="quiet" className="adder" icon={Plus} aria-label="Add to transitions" onClick={add}>
        Add
      </Button>
    </div>
  );
}

export function CaseForm({ one, unfolded }: { one: Case; unfolded?: boolean }) {
  const { outline, change } = useEditing();
  const [open, setOpen] = useState(unfolded || keys(one.node).some((key) => key !== "target"));
  // A long list of targets is made only for the menu that is in use.
  const [choosing, setChoosing] = useState(false);
  const eventPath = [...one.from.path, "transitions", one.event];
  const label = one.number > 1 ? `${one.event}, case ${one.number}` : one.event;
  const targets = new Set([...(choosing ? targetsFrom(outline, one.from) : []), one.written]);
  return (
    <div className="box" role="group" aria-label={label}>
      <header className="row case">
        <FoldButton open={open} onChange={setOpen} />
        {one.number > 1 ? (
          <span className="grow muted">otherwise</span>
        ) : (
          <NameInput
            className="mono"
            label="Event"
            name={one.event}
            rename={(text, name) => renameKey(text, eventPath, name)}
          />
        )}
        <ArrowRight className="muted" />
        <Select
          className="grow"
          aria-label="Target"
          value={one.written}
          onFocus={() => setChoosing(true)}
          onPointerEnter={() => setChoosing(true)}
          onChange={(event) => change((text) => retarget(text, one, event.target.value))}
        >
          {[...targets].map((target) => (
            <option key={target} value={target}>
              {target || "itself"}
            </option>
          ))}
        </Select>
        {one.number > 1 && <UpButton path={one.path} label={label} />}
        <IconButton small icon={X} label={`Remove ${label}`} onClick={() => change((text) => removeCase(text, one))} />
      </header>
      {open && (
        <>
          <Fields
            path={one.path}
            schema={definition("case")}
            except={["target"]}
            prepare={(text) => expandCase(text, one)}
          />
          {get(one.node, "condition") && one === one.from.cases.findLast((other) => other.event === one.event) && (
            <Button
              small
              kind="quiet"
              className="adder"
              icon={Plus}
              onClick={() => change((text) => append(text, eventPath, { target: one.written }))}
            >
              Add a case
            </Button>
          )}
        </>
      )}
    </div>
  );
}
