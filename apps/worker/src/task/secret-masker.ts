export { spellingsOf } from "@nightjar/store";
