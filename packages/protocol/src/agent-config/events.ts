export const AGENT_CONFIG_EVENTS = {} as const;
