export { Welcome as default } from "../../account/welcome.tsx";
