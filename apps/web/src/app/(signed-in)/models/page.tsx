export { ModelList as default } from "../../../models/model-list.tsx";
