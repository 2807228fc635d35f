export { HooksPage as default } from "../../../extensions/hooks-page.tsx";
