import { clsx } from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Link } from "./link.tsx";

const VARIANTS = {
  primary: "bg-accent text-on-accent shadow-xs hover:bg-accent/90",
  plain: "border border-edge bg-surface text-ink shadow-xs hover:bg-sunken",
  quiet: "text-muted hover:bg-ink/6 hover:text-ink",
  danger: "border border-bad/40 bg-surface text-bad shadow-xs hover:bg-bad-soft",
};

interface Look {
  variant?: keyof typeof VARIANTS;
  icon?: LucideIcon;
}

export function buttonClass(variant: Look["variant"] = "plain", iconOnly = false): string {
  return clsx(
    "inline-flex h-8 shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-lg font-medium",
    "text-[0.8125rem] transition-colors disabled:opacity-55 pointer-coarse:h-9",
    iconOnly ? "w-8" : "px-3",
    VARIANTS[variant],
  );
}

export function Spinner({ className }: { className?: string }): ReactNode {
  return <LoaderCircle className={clsx("size-4 shrink-0 motion-safe:animate-spin", className)} />;
}

type ButtonProps = Look & ComponentProps<"button"> & { busy?: boolean };

export function Button({
  variant,
  icon: Icon,
  busy,
  disabled,
  className,
  children,
  ...rest
}: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      disabled={disabled || busy}
      title={rest["aria-label"]}
      className={clsx(buttonClass(variant, !children), className)}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon className="size-4" />}
      {children}
    </button>
  );
}

export function ButtonLink({
  variant,
  icon: Icon,
  className,
  children,
  ...rest
}: Look & ComponentProps<typeof Link>): ReactNode {
  return (
    <Link className={clsx(buttonClass(variant), className)} {...rest}>
      {Icon && <Icon className="size-4" />}
      {children}
    </Link>
  );
}
