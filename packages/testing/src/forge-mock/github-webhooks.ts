import * as view from "./github-views.ts";
import type { Webhook } from "./server.ts";
import { type Change, type LabelEvent, stateOf, type Thread } from "./world.ts";

export function githubWebhooks(site: string, change: Change): Webhook[] {
  const { repo, actor } = change;
  const hook = (event: string, action: string | undefined, fields: object): Webhook => ({
    name: [event.replaceAll("_", "-"), action].filter(Boolean).join("-"),
    event,
    payload: { action, repository: view.repository(repo), sender: view.user(actor), ...fields },
  });
  const labelHook = (thread: Thread, { label, isAdded }: LabelEvent): Webhook =>
    hook("issues", isAdded ? "labeled" : "unlabeled", {
      issue: view.issue(site, repo, thread),
      label: { name: label },
    });

  switch (change.type) {
    case "opened": {
      const { thread } = change;
      return [
        hook("issues", "opened", { issue: view.issue(site, repo, thread) }),
        ...thread.labelEvents.map((event) => labelHook(thread, event)),
      ];
    }
    case "labelled":
      return [labelHook(change.thread, change.event)];
    case "commented": {
      const comment = view.comment(site, repo, change.thread, change.note);
      return [hook("issue_comment", "created", { issue: view.issue(site, repo, change.thread), comment })];
    }
    case "reviewed": {
      const pull_request = view.pull(site, repo, change.thread);
      const review = view.review(site, repo, change.thread, change.review);
      return [
        ...change.review.comments.map((note) =>
          hook("pull_request_review_comment", "created", {
            pull_request,
            comment: view.lineComment(change.review, note),
          }),
        ),
        hook("pull_request_review", "submitted", {
          pull_request,
          review: { ...review, state: review.state.toLowerCase() },
        }),
      ];
    }
    case "closed":
    case "reopened": {
      const { thread } = change;
      const pull_request = { ...view.pull(site, repo, thread), merged: thread.state === "merged" };
      return [hook("pull_request", change.type, { number: thread.number, pull_request })];
    }
    case "pushed":
      return [hook("push", undefined, { ref: `refs/heads/${change.branch}`, after: change.commit })];
    case "ran":
      return stateOf(change.run) === "pending"
        ? []
        : [hook("check_suite", "completed", { check_suite: view.suite(change.run) })];
  }
}
