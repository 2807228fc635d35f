export { NewRepo as default } from "../../../repos/new-repo.tsx";
