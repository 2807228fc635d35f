import { toast } from "sonner";

/** For an action that has no form in which to say why it failed. */
export function showError({ message }: Error): void {
  toast.error(message);
}
