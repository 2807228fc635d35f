export { SchedulesPage as default } from "../../../schedules/schedules-page.tsx";
