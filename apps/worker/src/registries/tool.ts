import type { Machine } from "./machine.ts";

export interface ToolSettings {
  /** Every registry that the settings name, without credentials. */
  urls: string[];
  /** A settings file that names the same registries, and holds nothing else. */
  text: string;
}

export interface PackageTool {
  name: string;
  /** Where the user's own settings are. A repo's settings win over those, as they would not over a variable. */
  userFile(env: Machine["env"]): string;
  read(machine: Machine): Promise<ToolSettings>;
}

/** Without login, query or fragment. Null for what is no web URL, or has a variable that may hold a token. */
export function cleanUrl(text: unknown): string | null {
  if (typeof text !== "string") return null;
  const url = URL.parse(text.trim());
  if (!url || !/^(sparse\+)?https?:$/.test(url.protocol)) return null;
  const clean = `${url.protocol}//${url.host}${url.pathname}`;
  return /\$(\{|%7B)/i.test(clean) ? null : clean;
}

export function cleanUrls(texts: unknown[]): string[] {
  return texts.flatMap((text) => cleanUrl(text) ?? []);
}

export function configHome(env: Machine["env"]): string {
  return env.XDG_CONFIG_HOME || `${env.HOME}/.config`;
}
