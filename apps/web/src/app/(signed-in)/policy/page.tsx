export { PolicyPage as default } from "../../../policy/policy-page.tsx";
