export { NewBatch as default } from "../../../batches/new-batch.tsx";
