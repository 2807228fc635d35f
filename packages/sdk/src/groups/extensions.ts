import type {
  AdminHook,
  CreateHookRequest,
  McpCredential,
  Page,
  SaveMcpCredentialRequest,
  UpdateHookRequest,
} from "@nightjar/protocol";
import { type CreateOptions, route } from "../http.ts";
import { Group } from "./group.ts";

export class ExtensionsCalls extends Group {
  listHooks(): Promise<Page<AdminHook>> {
    return this.http.get("/hooks");
  }

  createHook(request: CreateHookRequest, options?: CreateOptions): Promise<AdminHook> {
    return this.http.create("/hooks", request, options);
  }

  updateHook(id: string, request: UpdateHookRequest): Promise<AdminHook> {
    return this.http.write("PATCH", route`/hooks/${id}`, request);
  }

  deleteHook(id: string): Promise<void> {
    return this.http.delete(route`/hooks/${id}`);
  }

  listMcpCredentials(repoId: string): Promise<Page<McpCredential>> {
    return this.http.get(route`/repos/${repoId}/mcp-credentials`);
  }

  /** Replaces the one for the same origin and header. */
  saveMcpCredential(repoId: string, request: SaveMcpCredentialRequest): Promise<McpCredential> {
    return this.http.write("POST", route`/repos/${repoId}/mcp-credentials`, request);
  }

  deleteMcpCredential(repoId: string, id: string): Promise<void> {
    return this.http.delete(route`/repos/${repoId}/mcp-credentials/${id}`);
  }
}
