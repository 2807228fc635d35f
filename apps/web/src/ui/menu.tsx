import * as Radix from "@radix-ui/react-dropdown-menu";
import { Check, type LucideIcon } from "lucide-react";
import { Fragment, type ReactNode, useRef } from "react";

const ITEM =
  "flex h-8 cursor-pointer items-center gap-2 rounded-md px-2 text-[0.8125rem] outline-none pointer-coarse:h-10 data-highlighted:bg-ink/6";

export interface MenuAction {
  label: string;
  icon: LucideIcon;
  /** Makes it one of a set of alternatives. */
  checked?: boolean;
  /** Draws a line above it. */
  startsGroup?: boolean;
  run(): void;
}

interface MenuProps {
  trigger: ReactNode;
  heading?: ReactNode;
  /** Falsy entries are left out. */
  actions: (MenuAction | false)[];
}

export function Menu({ trigger, heading, actions }: MenuProps): ReactNode {
  const chosen = useRef<MenuAction>(null);
  // Run once focus is back on the trigger, so that a dialog which opens knows where to return it.
  function runChosen(): void {
    if (chosen.current) setTimeout(chosen.current.run);
    chosen.current = null;
  }
  return (
    <Radix.Root modal={false}>
      <Radix.Trigger asChild>{trigger}</Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          align="end"
          sideOffset={4}
          onCloseAutoFocus={runChosen}
          className="card z-30 max-h-(--radix-dropdown-menu-content-available-height) min-w-48 max-w-72 overflow-y-auto p-1 shadow-lg outline-none"
        >
          {heading && (
            <Radix.Label className="wrap-anywhere mb-1 border-b px-2 pt-1.5 pb-2">{heading}</Radix.Label>
          )}
          {actions.map(
            (action) =>
              action && (
                <Fragment key={action.label}>
                  {action.startsGroup && <Radix.Separator className="-mx-1 my-1 border-t" />}
                  <Radix.Item
                    className={ITEM}
                    {...(action.checked !== undefined && {
                      role: "menuitemradio",
                      "aria-checked": action.checked,
                    })}
                    onSelect={() => {
                      chosen.current = action;
                    }}
                  >
                    <action.icon className="size-4 text-muted" />
                    {action.label}
                    {action.checked && <Check className="ml-auto size-4 text-accent" />}
                  </Radix.Item>
                </Fragment>
              ),
          )}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}
