export { SlackApi } from "./api.ts";
export { SlackListener } from "./listener.ts";
