export { FirstRun as default } from "../../../shell/first-run.tsx";
