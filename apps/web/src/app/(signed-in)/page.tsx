export { TaskList as default } from "../../tasks/task-list.tsx";
