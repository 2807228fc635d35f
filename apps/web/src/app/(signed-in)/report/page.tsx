export { ReportPage as default } from "../../../report/report-page.tsx";
