import { useState, type ReactNode, type SyntheticEvent } from "react";
import { Button, messageOf, Notice } from "../../design";
import { listChange } from "./changes";

/** The values of a form. `bind(name)` gives a text control its value and its `onChange`. */
export function useFields<T extends object>(initial: T) {
  const [values, setValues] = useState(initial);
  const change = (changes: Partial<T> | ((old: T) => Partial<T>)) =>
    setValues((old) => ({ ...old, ...(typeof changes === "function" ? changes(old) : changes) }));
  const bind = (name: keyof T) => ({
    value: String(values[name] ?? ""),
    onChange: (event: { target: { value: string } }) => change({ [name]: event.target.value } as Partial<T>),
  });
  return { values, change, bind };
}

/** The entries of a list that was typed with line breaks or commas between them. */
export function entriesOf(typed: string): string[] {
  return [...new Set(typed.split(/[\n,，]/).map((entry) => entry.trim()))].filter(Boolean);
}

/** What makes one typed list of another. */
export function entriesChange(from: string, to: string) {
  return listChange(entriesOf(from), entriesOf(to));
}

/** A list with or without one entry. */
export function toggled<T>(list: readonly T[], entry: T): T[] {
  return list.includes(entry) ? list.filter((other) => other !== entry) : [...list, entry];
}

/** A form on a page. If it is refused it says why, and keeps what was typed. */
export function Form(props: {
  submit: string;
  run: () => Promise<unknown>;
  disabled?: boolean;
  actions?: ReactNode;
  children: ReactNode;
}) {
  const [busy, setBusy] = useState(false);
  const [failure, setFailure] = useState("");
  function send(event: SyntheticEvent) {
    event.preventDefault();
    if (busy) return;
    setBusy(true);
    setFailure("");
    props
      .run()
      .catch((error: unknown) => setFailure(messageOf(error)))
      .finally(() => setBusy(false));
  }
  return (
    <form className="stack" onSubmit={send}>
      {props.children}
      {failure && <Notice tone="danger">{failure}</Notice>}
      <div className="row wrap">
        <Button type="submit" kind="primary" busy={busy} disabled={props.disabled}>
          {props.submit}
        </Button>
        {props.actions}
      </div>
    </form>
  );
}
