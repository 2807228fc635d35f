import type {
  AddBrowserRequest,
  MailServerRequest,
  MailSettings,
  MyNotifications,
  NightQuery,
  NightSettings,
  NightSettingsRequest,
  NotificationChoices,
  NotificationChoicesRequest,
  PushBrowser,
  Report,
  SendOutcome,
  TeamWebhook,
  TeamWebhookRequest,
  TestMailRequest,
} from "@nightjar/protocol";
import { type CreateOptions, route } from "../http.ts";
import { Group } from "./group.ts";

export class ReportsCalls extends Group {
  getNightReport(teamId: string, query?: NightQuery): Promise<Report> {
    return this.http.get(route`/teams/${teamId}/report`, query);
  }

  getBatchReport(batchId: string): Promise<Report> {
    return this.http.get(route`/batches/${batchId}/report`);
  }

  setNight(teamId: string, request: NightSettingsRequest): Promise<NightSettings> {
    return this.http.write("PUT", route`/teams/${teamId}/night`, request);
  }

  getNotifications(): Promise<MyNotifications> {
    return this.http.get("/notifications");
  }

  chooseNotifications(request: NotificationChoicesRequest): Promise<NotificationChoices> {
    return this.http.write("PUT", "/notifications/choices", request);
  }

  addBrowser(request: AddBrowserRequest, options?: CreateOptions): Promise<PushBrowser> {
    return this.http.create("/notifications/browsers", request, options);
  }

  testBrowser(id: string): Promise<SendOutcome> {
    return this.http.write("POST", route`/notifications/browsers/${id}/test`);
  }

  removeBrowser(id: string): Promise<void> {
    return this.http.delete(route`/notifications/browsers/${id}`);
  }

  getMailServer(): Promise<MailSettings> {
    return this.http.get("/mail-server");
  }

  saveMailServer(request: MailServerRequest): Promise<MailSettings> {
    return this.http.write("PUT", "/mail-server", request);
  }

  testMailServer(request: TestMailRequest): Promise<SendOutcome> {
    return this.http.write("POST", "/mail-server/test", request);
  }

  removeMailServer(): Promise<void> {
    return this.http.delete("/mail-server");
  }

  getTeamWebhook(teamId: string): Promise<TeamWebhook> {
    return this.http.get(route`/teams/${teamId}/webhook`);
  }

  saveTeamWebhook(teamId: string, request: TeamWebhookRequest): Promise<TeamWebhook> {
    return this.http.write("PUT", route`/teams/${teamId}/webhook`, request);
  }

  testTeamWebhook(teamId: string): Promise<SendOutcome> {
    return this.http.write("POST", route`/teams/${teamId}/webhook/test`);
  }

  removeTeamWebhook(teamId: string): Promise<void> {
    return this.http.delete(route`/teams/${teamId}/webhook`);
  }
}
