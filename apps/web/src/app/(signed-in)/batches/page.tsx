export { BatchList as default } from "../../../batches/batch-list.tsx";
