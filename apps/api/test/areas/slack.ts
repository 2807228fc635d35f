import { NightjarClient } from "@nightjar/sdk";
import { SlackMock, signedRequest } from "@nightjar/testing/slack";
import { signInAs } from "../harness.ts";
import type { Area } from "./area.ts";

const TOKEN = { token: "token" };

export const slack: Area = {
  // The address is the API's own, so that no test which uses a sample writes to anything else.
  samples: async ({ api, task: { repoId } }) => ({
    connectSlack: [
      "PUT slack/connection",
      {
        ...{ transport: "socket", apiUrl: `${api.url}/slack/` },
        ...{ botToken: "xoxb-1", appToken: "xapp-1", signingSecret: "a".repeat(32) },
      },
    ],
    setSlackChannel: ["PUT slack/channels/CSHOP", { repoId }],
    readSlackOffer: ["POST slack/link/offer", TOKEN],
    linkSlack: ["PUT slack/link", TOKEN],
  }),

  async tour({ api, task: { repoId } }, { slack: admin }) {
    using mock = await SlackMock.start();
    await admin.connectSlack(mock.settings("http"));
    await fetch(
      `${api.url}/api/v1/slack/webhook`,
      signedRequest({ type: "url_verification", challenge: "c" }),
    );
    await admin.getSlackSettings();
    await admin.setSlackChannel("CSHOP", { repoId });
    await admin.listSlackChannels();

    const person = new NightjarClient({ baseUrl: api.url, headers: await signInAs(api, "member") }).slack;
    const slackUser = { id: "UMEMBER", name: "Member", handle: "member" };
    for (const byAdmin of [false, true]) {
      const token = await api.store.slack.links.offer(mock.workspace.id, slackUser);
      await person.readSlackOffer({ token });
      await person.linkSlack({ token });
      await person.getMySlack();
      const [link] = (await admin.listSlackLinks()).items;
      await (byAdmin ? admin.removeSlackLink(link?.person.id ?? "") : person.unlinkSlack());
    }
    await admin.disconnectSlack();
  },

  outsideSdk: ["receiveSlack"],
  open: ["receiveSlack"],
};
