import { ApiError } from "@nightjar/sdk";
import { clsx } from "clsx";
import { ChevronRight } from "lucide-react";
import { createContext, type KeyboardEvent, type ReactNode, use } from "react";
import { FormValues } from "../lib/form-values.ts";
import { Notice } from "./notice.tsx";

const FormError = createContext<Error | null>(null);

/** What the service said about a field, or about a part of it, such as one line of a list. */
export function useFieldError(names: string[]): string | undefined {
  const error = use(FormError);
  const errors = error instanceof ApiError ? (error.problem.errors ?? []) : [];
  const own = errors.filter(({ field }) => names.some((name) => `${field}.`.startsWith(`${name}.`)));
  const sentences = own.map(({ field, message }) => {
    const index = /\.(\d+)$/.exec(field)?.[1];
    return index ? `Line ${Number(index) + 1}: ${message}` : message;
  });
  return sentences.join("; ") || undefined;
}

interface FormProps {
  /** The state of the request that the form makes. */
  request: { error: Error | null; isPending: boolean };
  onSubmit(values: FormValues): void;
  errorTitle?: string;
  actions: ReactNode;
  children?: ReactNode;
}

export function Form({ request, onSubmit, errorTitle, actions, children }: FormProps): ReactNode {
  return (
    <form
      className="space-y-4"
      // A browser cannot point at an invalid field inside a closed section.
      onInvalidCapture={({ target }) => (target as Element).closest("details")?.setAttribute("open", "")}
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget, event.nativeEvent.submitter);
        if (!request.isPending) onSubmit(new FormValues(data));
      }}
    >
      <FormError value={request.error}>{children}</FormError>
      {request.error && (
        <Notice tone="bad" title={errorTitle}>
          {request.error.message}
        </Notice>
      )}
      <div className="flex flex-wrap items-center justify-end gap-2 pt-1">{actions}</div>
    </form>
  );
}

export function submitOnModEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== "Enter" || !(event.metaKey || event.ctrlKey)) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

interface MoreFieldsProps {
  title: string;
  /** The fields inside. An error in one opens the section. */
  fields: string[];
  open?: boolean;
  children: ReactNode;
}

export function MoreFields({ title, fields, open, children }: MoreFieldsProps): ReactNode {
  const hasError = useFieldError(fields) !== undefined;
  return (
    <details
      open={open}
      ref={(details) => {
        if (details && hasError) details.open = true;
      }}
      className="group border-t pt-3"
    >
      <summary className="flex w-fit list-none items-center gap-1 rounded py-1 font-medium text-muted hover:text-ink">
        <ChevronRight className="size-4 transition-transform group-open:rotate-90" />
        {title}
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
