import { Braces, KeyRound, LogOut, Monitor, MonitorDown, Moon, Sun } from "lucide-react";
import { useRouter } from "next/navigation";
import { useTheme } from "next-themes";
import { type ReactNode, useState } from "react";
import { useInstall } from "../install/install-offer.ts";
import { api } from "../lib/api.ts";
import { useMe, useSystem } from "../lib/queries.ts";
import { Menu } from "../ui/menu.tsx";
import { showError } from "../ui/show-error.ts";
import { PasswordDialog } from "./password-dialog.tsx";

const THEMES = [
  { name: "system", label: "System theme", icon: Monitor },
  { name: "light", label: "Light", icon: Sun },
  { name: "dark", label: "Dark", icon: Moon },
];

function signOut(): void {
  api.signOut().then(() => location.assign("/sign-in"), showError);
}

export function AccountMenu(): ReactNode {
  const me = useMe().data;
  const router = useRouter();
  const [changing, setChanging] = useState(false);
  const install = useInstall();
  const version = useSystem().data?.version;
  const { theme, setTheme } = useTheme();
  const themes = THEMES.map(({ name, ...look }) => ({
    ...look,
    checked: name === theme,
    run: () => setTheme(name),
  }));
  return (
    <>
      <Menu
        trigger={
          <button
            type="button"
            aria-label="Account and theme"
            className="size-8 shrink-0 rounded-full border bg-accent-soft font-medium text-accent text-xs uppercase"
          >
            {[...(me?.name ?? "")][0]}
          </button>
        }
        heading={
          <>
            <p className="font-medium">{me?.name}</p>
            <p className="text-muted text-xs">{me?.email}</p>
            {version && <p className="text-muted text-xs">Nightjar {version}</p>}
          </>
        }
        actions={[
          ...themes,
          { label: "Tokens", icon: Braces, startsGroup: true, run: () => router.push("/tokens") },
          { label: "Change password", icon: KeyRound, run: () => setChanging(true) },
          install !== null && { label: "Install the app", icon: MonitorDown, run: install },
          { label: "Sign out", icon: LogOut, startsGroup: true, run: signOut },
        ]}
      />
      {changing && <PasswordDialog onClose={() => setChanging(false)} />}
    </>
  );
}
