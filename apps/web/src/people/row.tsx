import { Ellipsis } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../ui/button.tsx";
import { Menu, type MenuAction } from "../ui/menu.tsx";

export function Rows({ children }: { children: ReactNode }): ReactNode {
  return <ul className="divide-y rounded-lg border">{children}</ul>;
}

interface RowProps {
  name: string;
  badges?: ReactNode;
  /** Falsy entries are left out. */
  facts: ReactNode[];
  actions?: (MenuAction | false)[];
}

export function Row({ name, badges, facts, actions }: RowProps): ReactNode {
  return (
    <li className="flex items-center gap-3 px-3 py-2.5">
      <div className="wrap-anywhere min-w-0 flex-1">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="font-medium">{name}</span>
          {badges}
        </div>
        <p className="mt-0.5 text-muted text-xs *:not-last:after:content-['_·_']">
          {Object.entries(facts).map(([place, fact]) => fact && <span key={place}>{fact}</span>)}
        </p>
      </div>
      {actions && (
        <Menu
          trigger={<Button variant="quiet" icon={Ellipsis} aria-label={`Actions for ${name}`} />}
          actions={actions}
        />
      )}
    </li>
  );
}
