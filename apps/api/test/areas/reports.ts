import { randomUUID } from "node:crypto";
import { DEFAULT_CHOICES, SERVICE_ACTOR } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { startMailbox, startReceiver, subscribe } from "@nightjar/testing/receivers";
import { signInAs } from "../harness.ts";
import type { Area } from "./area.ts";

const NIGHT = { timeZone: "Europe/Berlin", hour: 8 };

export const reports: Area = {
  // The addresses are the API's own, so that no test which uses a sample writes to anything else.
  samples: async ({ api, task: { teamId } }) => ({
    setNight: [`PUT teams/${teamId}/night`, NIGHT],
    chooseNotifications: [
      "PUT notifications/choices",
      { email: ["report"], browser: [], tasks: "all", mutedTeams: [] },
    ],
    addBrowser: ["POST notifications/browsers", { name: "Firefox", ...subscribe(`${api.url}/push`).target }],
    saveMailServer: [
      "PUT mail-server",
      {
        ...{ host: "127.0.0.1", port: Number(new URL(api.url).port), security: "tls" },
        ...{ username: "nightjar", password: "a password", from: "nightjar@example.test" },
      },
    ],
    testMailServer: ["POST mail-server/test", { to: "admin@example.test" }],
    saveTeamWebhook: [`PUT teams/${teamId}/webhook`, { url: `${api.url}/hook`, kinds: ["report"] }],
  }),

  async tour({ api, task: { teamId } }, { reports: admin }) {
    await using mailbox = await startMailbox();
    await using receiver = await startReceiver();
    await admin.setNight(teamId, NIGHT);
    await admin.getNightReport(teamId);
    const batch = { id: randomUUID(), teamId, name: "Tonight", createdBy: SERVICE_ACTOR };
    await api.store.db.batch.create({ data: batch });
    await admin.getBatchReport(batch.id);

    await admin.saveMailServer(mailbox.settings);
    await admin.getMailServer();
    await admin.testMailServer({ to: "admin@example.test" });
    await admin.removeMailServer();
    await admin.saveTeamWebhook(teamId, { url: receiver.url });
    await admin.getTeamWebhook(teamId);
    await admin.testTeamWebhook(teamId);
    await admin.removeTeamWebhook(teamId);

    const person = new NightjarClient({ baseUrl: api.url, headers: await signInAs(api, "admin") }).reports;
    await person.chooseNotifications(DEFAULT_CHOICES);
    const { id } = await person.addBrowser({ name: "Firefox", ...subscribe(receiver.url).target });
    await person.getNotifications();
    await person.testBrowser(id);
    await person.removeBrowser(id);
  },
};
