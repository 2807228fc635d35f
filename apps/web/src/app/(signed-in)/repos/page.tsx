export { RepoList as default } from "../../../repos/repo-list.tsx";
