import { clsx } from "clsx";
import { ChevronDown } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { useFieldError } from "./form.tsx";

// Phones zoom in on a control whose text is under 16 pixels.
const CONTROL =
  "block w-full rounded-lg border border-edge bg-surface px-3 shadow-xs placeholder:text-muted/75 pointer-coarse:text-base focus-visible:-outline-offset-1 disabled:bg-sunken disabled:text-muted aria-invalid:border-bad";
const RADIO = "appearance-none rounded-full border border-muted checked:border-5 checked:border-accent";
const CODE = { spellCheck: false, autoCapitalize: "none", autoComplete: "off" } as const;

interface Labelled {
  /** The field's dotted path in the request, so that the service's errors find it. */
  name: string;
  label: string;
  hint?: ReactNode;
  code?: boolean;
  /** For a row of a list, whose legend says what it is. */
  hideLabel?: boolean;
}

interface ControlProps {
  id: string;
  name: string;
  "aria-invalid": boolean;
  "aria-describedby": string | undefined;
}

function Field({
  name,
  label,
  hint,
  hideLabel,
  children,
}: Labelled & { children(control: ControlProps): ReactNode }): ReactNode {
  const id = useId();
  const error = useFieldError([name]);
  const noteId = error || hint ? `${id}-note` : undefined;
  return (
    <div className="min-w-0 space-y-1.5">
      <label htmlFor={id} className={hideLabel ? "sr-only" : "block font-medium text-[0.8125rem]"}>
        {label}
      </label>
      {children({ id, name, "aria-invalid": error !== undefined, "aria-describedby": noteId })}
      {noteId && (
        <p
          id={noteId}
          role={error && "alert"}
          className={clsx("wrap-anywhere text-xs first-letter:uppercase", error ? "text-bad" : "text-muted")}
        >
          {error ?? hint}
        </p>
      )}
    </div>
  );
}

export function Input({
  name,
  label,
  hint,
  hideLabel,
  code,
  ...rest
}: Labelled & ComponentProps<"input">): ReactNode {
  const className = clsx(CONTROL, "h-9", code && "font-mono text-code");
  return (
    <Field name={name} label={label} hint={hint} hideLabel={hideLabel}>
      {(control) => <input {...control} {...(code && CODE)} className={className} {...rest} />}
    </Field>
  );
}

export function TextArea({
  name,
  label,
  hint,
  hideLabel,
  code,
  grows,
  ...rest
}: Labelled & ComponentProps<"textarea"> & { grows?: boolean }): ReactNode {
  const className = clsx(
    CONTROL,
    grows ? "field-sizing-content max-h-80 py-[7px]" : "py-2",
    code && "font-mono text-code",
  );
  return (
    <Field name={name} label={label} hint={hint} hideLabel={hideLabel}>
      {(control) => <textarea rows={2} {...control} {...(code && CODE)} className={className} {...rest} />}
    </Field>
  );
}

export function Select({ name, label, hint, ...rest }: Labelled & ComponentProps<"select">): ReactNode {
  return (
    <Field name={name} label={label} hint={hint}>
      {(control) => (
        <div className="relative">
          <select {...control} className={clsx(CONTROL, "h-9 appearance-none truncate pr-8")} {...rest} />
          <ChevronDown className="pointer-events-none absolute top-2.5 right-2.5 size-4 text-muted" />
        </div>
      )}
    </Field>
  );
}

type ChoiceProps = { label: ReactNode; hint?: ReactNode; boxed?: boolean } & ComponentProps<"input">;

/** A checkbox or a radio button. */
export function Choice({ label, hint, boxed, type = "checkbox", ...rest }: ChoiceProps): ReactNode {
  const id = useId();
  const box = "rounded-lg border bg-surface p-2.5 has-checked:border-accent/60 has-checked:bg-accent-soft";
  return (
    <label className={clsx("flex min-w-0 cursor-pointer gap-2.5 has-disabled:cursor-default", boxed && box)}>
      <input
        type={type}
        aria-labelledby={id}
        aria-describedby={hint ? `${id}-hint` : undefined}
        className={clsx("mt-0.5 size-4 shrink-0", type === "radio" && RADIO)}
        {...rest}
      />
      <span className="wrap-anywhere min-w-0">
        <span id={id} className="block font-medium text-[0.8125rem] leading-5">
          {label}
        </span>
        {hint && (
          <span id={`${id}-hint`} className="block text-muted text-xs">
            {hint}
          </span>
        )}
      </span>
    </label>
  );
}

interface RadiosProps<Value extends string> {
  legend: string;
  name: string;
  options: Record<Value, { label: string; hint: string }>;
  /** The options to offer, if not all. */
  values?: Value[];
  value: Value;
  onChange(value: NoInfer<Value>): void;
}

export function Radios<Value extends string>({
  legend,
  name,
  options,
  value,
  onChange,
  values = Object.keys(options) as Value[],
}: RadiosProps<Value>): ReactNode {
  return (
    <fieldset className="min-w-0">
      <legend className="mb-1.5 font-medium text-[0.8125rem]">{legend}</legend>
      <div
        className={clsx(
          "grid gap-2",
          values.length > 3 ? "sm:grid-cols-3" : "sm:auto-cols-fr sm:grid-flow-col",
        )}
      >
        {values.map((option) => (
          <Choice
            key={option}
            boxed
            type="radio"
            name={name}
            value={option}
            label={options[option].label}
            hint={options[option].hint}
            checked={option === value}
            onChange={() => onChange(option)}
          />
        ))}
      </div>
    </fieldset>
  );
}
