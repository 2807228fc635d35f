import type { LayerName, RepoSettings } from "@nightjar/protocol";
import { type ReactNode, useState } from "react";
import { isDeepEqual } from "remeda";
import { FieldsError, fieldErrors } from "../lib/field-errors.ts";
import type { FormValues } from "../lib/form-values.ts";
import { TextArea } from "../ui/fields.tsx";
import { FieldRow } from "../ui/form.tsx";
import {
  atItsLine,
  JSON_FIELD,
  LIST_FIELDS,
  type ListField,
  mergeSettings,
  type SettingsTexts,
  settingsOf,
  textsOf,
} from "./settings-text.ts";

const MOST_ROWS = 14;
/** Prefixes the name of the hidden field that holds what a field began with. */
const BASE = "base.";

const WORDS: Record<ListField, { label: string; hint: string }> = {
  "settings.permissions.deny": {
    label: "Deny rules",
    hint: "One a line, such as Bash(terraform apply *) or Read(*.pem). A deny always wins.",
  },
  "settings.permissions.ask": {
    label: "Ask rules",
    hint: "Such as Edit(migrations/**). A person decides each time.",
  },
  "settings.permissions.allow": {
    label: "Allow rules",
    hint: "Such as Bash(npm test *). These run without asking.",
  },
  "settings.permissions.readExceptions": {
    label: "Read exceptions",
    hint: "Paths that Read denies pass over, such as /.env.test.",
  },
  "settings.sandbox.network.allowedDomains": {
    label: "Allowed hosts",
    hint: "Such as *.example.com or example.com:8443.",
  },
  "settings.sandbox.network.deniedDomains": { label: "Denied hosts", hint: "Refused without asking." },
};

interface SettingsFieldProps {
  name: string;
  label: string;
  hint: string;
  saved: string;
  placeholder?: string;
}

/** Follows what is saved until someone types in it. */
function SettingsField({ saved, ...field }: SettingsFieldProps): ReactNode {
  const [{ base, text }, setState] = useState({ base: saved, text: saved });
  if (saved !== base && text === base) setState({ base: saved, text: saved });
  return (
    <div className="min-w-0">
      <input type="hidden" name={BASE + field.name} value={base} />
      <TextArea
        code
        {...field}
        rows={Math.min(Math.max(text.split("\n").length + 1, 3), MOST_ROWS)}
        value={text}
        onChange={({ target }) => setState({ base, text: target.value })}
      />
    </div>
  );
}

/** Edits one layer of the policy. `saveSettings` reads it. */
export function SettingsFields({ layer, saved = {} }: { layer: LayerName; saved?: RepoSettings }): ReactNode {
  const lists = LIST_FIELDS.filter(
    (name) => layer !== "task" || name !== "settings.permissions.readExceptions",
  );
  const texts = textsOf(saved, lists);
  const list = (name: ListField): ReactNode => (
    <SettingsField key={name} name={name} {...WORDS[name]} saved={texts[name] ?? ""} />
  );
  const [deny, ...others] = lists.map(list);
  return (
    <>
      {deny}
      <FieldRow>{others.slice(0, 2)}</FieldRow>
      {others.slice(2, -2)}
      <FieldRow>{others.slice(-2)}</FieldRow>
      <SettingsField
        name={JSON_FIELD}
        label="Other settings, as JSON"
        hint="In the shape of .claude/settings.json, for keys such as fileAccess, allowedTools and timeouts. Lists here are added to those above."
        placeholder='{ "permissions": { "timeouts": { "bash": 300 } } }'
        saved={texts[JSON_FIELD] ?? ""}
      />
    </>
  );
}

function textsIn(values: FormValues, prefix = ""): SettingsTexts {
  const names = [...LIST_FIELDS, JSON_FIELD].filter((name) => values.checked(name));
  return Object.fromEntries(names.map((name) => [name, values.raw(prefix + name)]));
}

/**
 * Calls `send` with the `latest` settings as the form edits them, or with none if it does not. A refused entry is
 * then reported at its line.
 */
export async function saveSettings<Saved>(
  values: FormValues,
  latest: () => Promise<RepoSettings | undefined>,
  send: (settings: RepoSettings | undefined) => Promise<Saved>,
): Promise<Saved> {
  const texts = textsIn(values);
  const [base, mine] = [settingsOf(textsIn(values, BASE)), settingsOf(texts)];
  if (isDeepEqual(base, mine)) return send(undefined);
  const settings = mergeSettings(base, mine, (await latest()) ?? {});
  return send(settings).catch((error: Error) => {
    const errors = fieldErrors(error).map((each) => atItsLine(each, settings, texts));
    throw errors.length > 0 ? new FieldsError(errors) : error;
  });
}
