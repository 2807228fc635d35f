export { BudgetsPage as default } from "../../../budgets/budgets-page.tsx";
