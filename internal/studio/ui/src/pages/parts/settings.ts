import { useState } from "react";
import { data, type Schemas } from "../../api";
import { useBot } from "../../app/context";
import { toast } from "../../design";
import { useFields } from "./forms";

type Bot = Schemas["Bot"];

/**
 * A form over some of the bot's settings. `send` gets what the form began from and what it holds, and must send only
 * the difference, since somebody else may have changed the rest. The form then shows what the gateway has.
 */
export function useSettings<T extends object>(
  read: (bot: Bot) => T,
  send: (from: T, to: T) => Promise<{ data?: Bot }>,
) {
  const { bot, reload } = useBot();
  const [from, setFrom] = useState(() => read(bot));
  const { values, change, bind } = useFields(from);
  async function save() {
    const stored = read(await data(send(from, values)));
    setFrom(stored);
    // A field that was edited while the request was on its way keeps that edit.
    change((now) => {
      const edited = Object.entries(now).filter(([name, value]) => value !== values[name as keyof T]);
      return { ...stored, ...Object.fromEntries(edited) };
    });
    reload();
    toast("Saved.");
  }
  return { values, change, bind, save };
}
