import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import {
  createContext,
  type KeyboardEvent,
  type ReactNode,
  use,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { errorBeyondFields, errorOfFields, fieldErrors } from "../lib/field-errors.ts";
import { FormValues } from "../lib/form-values.ts";
import { Button } from "./button.tsx";
import { Notice } from "./notice.tsx";

const FormError = createContext<Error | null>(null);

/** A message that goes on from the field's name gets a subject. */
export function useFieldError(names: string[]): string | undefined {
  return errorOfFields(use(FormError), names)?.replace(
    /^(?=(is|has|must|cannot|belongs|names|holds) )/,
    "This ",
  );
}

function selectLine(field: HTMLInputElement, line: number): void {
  const lines = field.value.split("\n");
  const end = lines.slice(0, line).join("\n").length;
  field.setSelectionRange(end - (lines[line - 1]?.length ?? 0), end);
  field.scrollTop = (field.scrollHeight * end) / field.value.length - field.clientHeight / 2;
}

interface FormProps {
  /** The state of the request that the form makes. */
  request: { error: Error | null; isPending: boolean };
  onSubmit(values: FormValues): void;
  errorTitle?: string;
  /** The words on its one button. */
  confirm?: string;
  /** For buttons that `confirm` cannot describe. */
  actions?: ReactNode;
  children?: ReactNode;
}

export function Form({ request, onSubmit, errorTitle, confirm, actions, children }: FormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  /** The fields that show their own errors. */
  const [names, setNames] = useState<string[]>([]);
  const otherError = errorBeyondFields(request.error, names);
  // A refused field may be far above the button.
  useEffect(() => {
    const refused = form.current?.querySelector<HTMLInputElement>("[aria-invalid=true]");
    refused?.focus();
    const line = fieldErrors(request.error).find(({ field }) => field === refused?.name)?.line;
    if (refused && line) selectLine(refused, line);
  }, [request.error]);
  return (
    <form
      ref={form}
      className="space-y-4"
      // A browser cannot point at an invalid field inside a closed section.
      onInvalidCapture={({ target }) => (target as Element).closest("details")?.setAttribute("open", "")}
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget, event.nativeEvent.submitter);
        const fields = event.currentTarget.querySelectorAll<HTMLInputElement>("[aria-invalid]");
        setNames([...fields].map(({ name }) => name));
        if (!request.isPending) onSubmit(new FormValues(data));
      }}
    >
      <FormError value={request.error}>{children}</FormError>
      {otherError && (
        <Notice tone="bad" title={errorTitle}>
          {otherError}
        </Notice>
      )}
      <div className="flex flex-wrap items-center justify-end gap-2 pt-1">
        {actions}
        {confirm && (
          <Button type="submit" variant="primary" busy={request.isPending}>
            {confirm}
          </Button>
        )}
      </div>
    </form>
  );
}

export function submitOnModEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

const SECTION_LOOKS = {
  ruled: "border-t pt-3 not-open:has-[+details]:mb-3",
  boxed: "rounded-lg border px-3 py-1 open:pb-3",
  quiet: "open:pb-3 *:[summary]:text-xs *:[div]:mt-1 *:[div]:ml-2 *:[div]:border-l *:[div]:pl-3",
};

interface MoreFieldsProps {
  title: string;
  /** What the fields hold, shown while they are folded away. */
  summary?: string;
  /** The fields inside. An error in one opens the section. */
  fields: string[];
  /** Opens it. It does not close again by itself, since someone may be typing inside. */
  wantsOpen?: boolean;
  look?: keyof typeof SECTION_LOOKS;
  children: ReactNode;
}

export function MoreFields({
  title,
  summary,
  fields,
  wantsOpen,
  look = "ruled",
  children,
}: MoreFieldsProps): ReactNode {
  const details = useRef<HTMLDetailsElement>(null);
  const error = use(FormError);
  // Before the form's effect, which moves the focus to the refused field.
  useLayoutEffect(() => {
    if (details.current && errorOfFields(error, fields) !== undefined) details.current.open = true;
  });
  useLayoutEffect(() => {
    if (details.current && wantsOpen) details.current.open = true;
  }, [wantsOpen]);
  return (
    <details ref={details} className={SECTION_LOOKS[look]}>
      <summary className="flex w-fit max-w-full list-none items-center gap-1 rounded py-1 font-medium text-muted hover:text-ink">
        <ChevronRight className="size-4 shrink-0 transition-transform [[open]>summary>&]:rotate-90" />
        <span className="shrink-0">{title}</span>
        {summary && (
          <span className="ml-2 truncate font-normal text-xs [[open]>summary>&]:hidden">{summary}</span>
        )}
      </summary>
      <div className="mt-3 space-y-4">{children}</div>
    </details>
  );
}

export function FieldRow({ columns = 2, children }: { columns?: 2 | 4; children: ReactNode }): ReactNode {
  return (
    <div className={clsx("grid gap-4", columns === 2 ? "sm:grid-cols-2" : "grid-cols-2 sm:grid-cols-4")}>
      {children}
    </div>
  );
}
