export { NewTask as default } from "../../../tasks/new-task.tsx";
