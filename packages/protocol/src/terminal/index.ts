export const TERMINAL_EVENTS = {};
