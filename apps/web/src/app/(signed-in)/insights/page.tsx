export { InsightsPage as default } from "../../../insights/insights-page.tsx";
