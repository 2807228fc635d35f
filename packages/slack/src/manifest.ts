const BOT_SCOPES = [
  ...["app_mentions:read", "chat:write", "users:read", "files:read", "channels:read", "groups:read"],
  // For the events below, and to find out after a lost answer whether a post arrived.
  ...["im:history", "mpim:history", "channels:history", "groups:history"],
];
const BOT_EVENTS = ["app_mention", "message.im", "message.mpim", "message.channels", "message.groups"];

export function missingScopes(granted: string[]): string[] {
  return BOT_SCOPES.filter((scope) => !granted.includes(scope));
}

/** Without a URL for its requests, the app uses Socket Mode. */
export function manifestFor(requestUrl?: string): string {
  const manifest = {
    display_information: {
      name: "Nightjar",
      description: "Starts coding tasks, follows them and takes approvals",
      background_color: "#1f1a3d",
    },
    features: {
      bot_user: { display_name: "nightjar", always_online: true },
      app_home: { messages_tab_enabled: true, messages_tab_read_only_enabled: false },
    },
    oauth_config: { scopes: { bot: BOT_SCOPES } },
    settings: {
      event_subscriptions: { request_url: requestUrl, bot_events: BOT_EVENTS },
      interactivity: { is_enabled: true, request_url: requestUrl },
      socket_mode_enabled: requestUrl === undefined,
      org_deploy_enabled: false,
      token_rotation_enabled: false,
    },
  };
  return JSON.stringify(manifest, null, 2);
}
