export const EXTENSION_EVENTS = {} as const;
