import type { Samples, Scene } from "./areas/area.ts";
import { AREAS } from "./areas/index.ts";
import { ADMIN } from "./harness.ts";

const REPO = { url: "https://git.example.test/team/shop.git" };
export const TEXT = { text: "Go on" };

export async function allSamples(scene: Scene, modelUrl: string): Promise<Samples> {
  const { api, task, approvalId } = scene;
  const model = await api.store.models.create({ name: "openai-compatible/saved", url: modelUrl });
  const samples: Samples = {
    createFirstAdmin: ["POST auth/first-admin", { ...ADMIN, token: "token" }],
    signIn: ["POST auth/sign-in", { email: ADMIN.email, password: ADMIN.password }],
    changePassword: ["POST auth/password", { currentPassword: "old", newPassword: ADMIN.password }],
    createModel: ["POST models", { name: "openai-compatible/new", url: modelUrl, key: "key" }],
    updateModel: [`PATCH models/${model.id}`, { url: modelUrl, key: "key" }],
    createRepo: ["POST repos", { ...REPO, name: "shop", setup: "make", teamId: task.teamId }],
    updateRepo: [`PATCH repos/${task.repoId}`, { ...REPO, name: "shop", setup: "make" }],
    saveSecret: [
      `POST repos/${task.repoId}/secrets`,
      { name: "TOKEN", value: "a long value", kind: "agent" },
    ],
    updatePolicy: ["PATCH policy", { classifierModel: model.name }],
    testPolicy: ["POST policy/test", { subject: "ls", repoId: task.repoId }],
    createTask: [
      "POST tasks",
      { repoId: task.repoId, prompt: "Fix it", baseBranch: "main", model: model.name },
    ],
    updateTask: [`PATCH tasks/${task.id}`, { model: model.name, mode: "default", baseBranch: "main" }],
    sendMessage: [`POST tasks/${task.id}/messages`, TEXT],
    sendReview: [`POST tasks/${task.id}/reviews`, { ...TEXT, comments: [{ path: "a", line: 1, ...TEXT }] }],
    createBestOf: ["POST best-of", { repoId: task.repoId, prompt: "Fix it", attempts: 2 }],
    updateForge: [`PATCH repos/${task.repoId}/forge`, { type: "gitea", label: "agent" }],
    rewindTask: [`POST tasks/${task.id}/rewind`, { ...TEXT, seq: 1 }],
    forkTask: [`POST tasks/${task.id}/fork`, { ...TEXT, seq: 1 }],
    decideApproval: [`POST approvals/${approvalId}/decision`, { decision: "deny", note: "No" }],
  };
  for (const area of AREAS) Object.assign(samples, await area.samples(scene));
  return samples;
}
