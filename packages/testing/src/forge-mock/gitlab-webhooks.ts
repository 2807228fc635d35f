import * as view from "./gitlab-views.ts";
import type { Webhook } from "./server.ts";
import { type Change, stateOf, type Thread } from "./world.ts";

/** Hooks write times in a form of their own. */
function time(iso: string): string {
  return `${iso.slice(0, 19).replace("T", " ")} UTC`;
}

function titled(labels: string[]): object[] {
  return labels.map((title) => ({ title }));
}

export function gitlabWebhooks(site: string, change: Change): Webhook[] {
  const { repo, actor } = change;
  const user = view.user(actor);
  const hook = (name: string, event: string, object_kind: string, fields: object): Webhook => ({
    name,
    event,
    payload: { object_kind, project: { path_with_namespace: repo.path }, ...fields },
  });
  const threadHook = (thread: Thread, action: string, changes: object = {}): Webhook => {
    const { number: iid, title, body: description, updatedAt } = thread;
    const object_attributes = {
      iid,
      action,
      title,
      description,
      url: view.threadUrl(site, repo, thread),
      updated_at: time(updatedAt),
    };
    const fields = { user, object_attributes, labels: titled(thread.labels), changes };
    return thread.kind === "issue"
      ? hook("IssueEvent", "Issue Hook", "issue", fields)
      : hook("MergeEvent", "Merge Request Hook", "merge_request", fields);
  };
  const noteHook = (
    { kind, number: iid }: Thread,
    { id, body, created_at, system }: view.NoteView,
  ): Webhook => {
    const object_attributes = { id, action: "create", note: body, system, created_at: time(created_at) };
    const fields = { event_type: "note", user, object_attributes };
    return kind === "issue"
      ? hook("IssueCommentEvent", "Note Hook", "note", { ...fields, issue: { iid } })
      : hook("MergeCommentEvent", "Note Hook", "note", { ...fields, merge_request: { iid } });
  };

  switch (change.type) {
    case "opened":
      return [threadHook(change.thread, "open")];
    case "labelled": {
      const { thread, event } = change;
      const previous = event.isAdded
        ? thread.labels.filter((name) => name !== event.label)
        : [...thread.labels, event.label];
      return [
        threadHook(thread, "update", {
          labels: { previous: titled(previous), current: titled(thread.labels) },
        }),
      ];
    }
    case "commented":
      return [noteHook(change.thread, view.note(change.note))];
    case "reviewed": {
      const { thread, review } = change;
      const notes = view.reviewNotes(review).filter(({ system }) => !system);
      return [
        ...notes.map((note) => noteHook(thread, note)),
        ...(review.state === "approved" ? [threadHook(thread, "approved")] : []),
      ];
    }
    case "closed":
      return [threadHook(change.thread, change.thread.state === "merged" ? "merge" : "close")];
    case "reopened":
      return [threadHook(change.thread, "reopen")];
    case "pushed":
      return [
        hook("PushEvent", "Push Hook", "push", { ref: `refs/heads/${change.branch}`, after: change.commit }),
      ];
    case "ran": {
      const { run } = change;
      const object_attributes = {
        id: run.id,
        ref: run.branch,
        sha: run.commit,
        status: view.STATUSES[stateOf(run)],
      };
      return [hook("PipelineEvent", "Pipeline Hook", "pipeline", { user, object_attributes })];
    }
  }
}
