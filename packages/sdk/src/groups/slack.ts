import type {
  ConnectSlackRequest,
  MySlack,
  Page,
  PageQuery,
  SlackChannel,
  SlackChannelRequest,
  SlackLink,
  SlackLinkRequest,
  SlackSettings,
  SlackUser,
} from "@nightjar/protocol";
import { route } from "../http.ts";
import { Group } from "./group.ts";

export class SlackCalls extends Group {
  getSlackSettings(): Promise<SlackSettings> {
    return this.http.get("/slack/connection");
  }

  connectSlack(request: ConnectSlackRequest): Promise<SlackSettings> {
    return this.http.write("PUT", "/slack/connection", request);
  }

  disconnectSlack(): Promise<void> {
    return this.http.delete("/slack/connection");
  }

  listSlackChannels(): Promise<Page<SlackChannel>> {
    return this.http.get("/slack/channels");
  }

  setSlackChannel(id: string, request: SlackChannelRequest): Promise<SlackChannel> {
    return this.http.write("PUT", route`/slack/channels/${id}`, request);
  }

  getMySlack(): Promise<MySlack> {
    return this.http.get("/slack/link");
  }

  readSlackOffer(request: SlackLinkRequest): Promise<SlackUser> {
    return this.http.write("POST", "/slack/link/offer", request);
  }

  linkSlack(request: SlackLinkRequest): Promise<SlackUser> {
    return this.http.write("PUT", "/slack/link", request);
  }

  unlinkSlack(): Promise<void> {
    return this.http.delete("/slack/link");
  }

  listSlackLinks(query: Partial<PageQuery> = {}): Promise<Page<SlackLink>> {
    return this.http.get("/slack/links", query);
  }

  removeSlackLink(personId: string): Promise<void> {
    return this.http.delete(route`/slack/links/${personId}`);
  }
}
